"""NVIDIA's own binding must read from the simulator what gpuscope reads.

Usage: pynvml_agrees.py BUILD_FOLDER SCRATCH_FOLDER
"""

import ctypes
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pynvml as nv

# Steady loads, so that two readings a moment apart are the same.
NODE = """
base = "h100-mig"
[[gpus]]
model = "h100-sxm"
addresses = ["0000:19:00.0"]
[[gpus]]
model = "a100-sxm"
addresses = ["0000:47:00.0"]
[[gpus]]
model = "rtx4090"
addresses = ["0001:81:00.0"]
[[jobs]]
gpus = [1, 2]
pattern = "burn"
memory_mib = 15690
[[jobs]]
gpus = [1, 3]
memory_mib = 2566
"""


def optional(function, *arguments):
    try:
        return function(*arguments)
    except nv.NVMLError_NotSupported:
        return None


def field(gpu, field_id):
    value = nv.nvmlDeviceGetFieldValues(gpu, [field_id])[0]
    if value.nvmlReturn != nv.NVML_SUCCESS:
        return None
    return value.value.uiVal if value.valueType == nv.NVML_VALUE_TYPE_UNSIGNED_INT else value.value.ullVal


def gpm_metrics(gpu):
    wanted = {
        "engine_active_percent": nv.NVML_GPM_METRIC_GRAPHICS_UTIL,
        "sm_active_percent": nv.NVML_GPM_METRIC_SM_UTIL,
        "sm_occupancy_percent": nv.NVML_GPM_METRIC_SM_OCCUPANCY,
        "tensor_active_percent": nv.NVML_GPM_METRIC_ANY_TENSOR_UTIL,
        "dram_active_percent": nv.NVML_GPM_METRIC_DRAM_BW_UTIL,
    }
    if not nv.nvmlGpmQueryDeviceSupport(gpu).isSupportedDevice:
        return dict.fromkeys(wanted)
    request = nv.c_nvmlGpmMetricsGet_t()
    request.version = nv.NVML_GPM_METRICS_GET_VERSION
    request.numMetrics = len(wanted)
    request.sample1 = nv.nvmlGpmSampleGet(gpu, nv.nvmlGpmSampleAlloc())
    time.sleep(0.15)
    request.sample2 = nv.nvmlGpmSampleGet(gpu, nv.nvmlGpmSampleAlloc())
    for position, metric_id in enumerate(wanted.values()):
        request.metrics[position].metricId = metric_id
    nv.nvmlGpmMetricsGet(request)
    return {name: round(request.metrics[position].value, 1) for position, name in enumerate(wanted)}


def metrics(gpu):
    memory = nv.nvmlDeviceGetMemoryInfo(gpu, nv.nvmlMemory_v2)
    rates = optional(nv.nvmlDeviceGetUtilizationRates, gpu)
    links = [optional(nv.nvmlDeviceGetNvLinkState, gpu, link) for link in range(18)]
    return gpm_metrics(gpu) | {
        "busy_percent": rates and rates.gpu,
        "memory_busy_percent": rates and rates.memory,
        "memory_used_bytes": memory.used,
        "memory_free_bytes": memory.free,
        "memory_reserved_bytes": memory.reserved,
        "memory_total_bytes": memory.total,
        "temperature_celsius": nv.nvmlDeviceGetTemperature(gpu, nv.NVML_TEMPERATURE_GPU),
        "memory_temperature_celsius": field(gpu, nv.NVML_FI_DEV_MEMORY_TEMP),
        "power_watts": nv.nvmlDeviceGetPowerUsage(gpu) / 1000,
        "power_limit_watts": nv.nvmlDeviceGetEnforcedPowerLimit(gpu) / 1000,
        "core_clock_mhz": nv.nvmlDeviceGetClockInfo(gpu, nv.NVML_CLOCK_SM),
        "core_clock_max_mhz": nv.nvmlDeviceGetMaxClockInfo(gpu, nv.NVML_CLOCK_SM),
        "memory_clock_mhz": nv.nvmlDeviceGetClockInfo(gpu, nv.NVML_CLOCK_MEM),
        "clock_event_reasons": nv.nvmlDeviceGetCurrentClocksEventReasons(gpu),
        "performance_state": nv.nvmlDeviceGetPerformanceState(gpu),
        "fan_percent": optional(nv.nvmlDeviceGetFanSpeed, gpu),
        "pcie_generation": nv.nvmlDeviceGetCurrPcieLinkGeneration(gpu),
        "pcie_width": nv.nvmlDeviceGetCurrPcieLinkWidth(gpu),
        "pcie_replays": field(gpu, nv.NVML_FI_DEV_PCIE_REPLAY_COUNTER),
        "nvlink_links_active": links.count(nv.NVML_FEATURE_ENABLED) or None,
        "ecc_enabled": field(gpu, nv.NVML_FI_DEV_ECC_CURRENT),
        "ecc_uncorrected_errors": field(gpu, nv.NVML_FI_DEV_ECC_DBE_VOL_TOTAL),
    }


def mig_instances(gpu):
    mode = optional(nv.nvmlDeviceGetMigMode, gpu)
    found = []
    for slot in range(nv.nvmlDeviceGetMaxMigDeviceCount(gpu) if mode and mode[0] else 0):
        try:
            instance = nv.nvmlDeviceGetMigDeviceHandleByIndex(gpu, slot)
        except nv.NVMLError_NotFound:
            continue
        found.append((nv.nvmlDeviceGetGpuInstanceId(instance), nv.nvmlDeviceGetMemoryInfo(instance).used))
    return found


def compare(gpu, ours, joules_before):
    processes = nv.nvmlDeviceGetComputeRunningProcesses(gpu)
    pairs = {name: (value, ours["metrics"].get(name)) for name, value in metrics(gpu).items()} | {
        "name": (nv.nvmlDeviceGetName(gpu), ours["name"]),
        "uuid": (nv.nvmlDeviceGetUUID(gpu), ours["uuid"]),
        "address": (nv.nvmlDeviceGetPciInfo(gpu).busId.lower()[4:], ours["pci_address"]),
        "processes": (
            [(process.pid, process.usedGpuMemory) for process in processes],
            [(process["pid"], process["memory_bytes"]) for process in ours["processes"]],
        ),
        "MIG": (
            mig_instances(gpu),
            [(mig["gpu_instance"], mig["memory_used_bytes"]) for mig in ours["mig_instances"]],
        ),
    }
    for name, (theirs, mine) in pairs.items():
        assert theirs == mine, f"GPU {ours['index']}, {name}: nvidia-ml-py reads {theirs}, gpuscope {mine}"
    joules_after = nv.nvmlDeviceGetTotalEnergyConsumption(gpu) / 1000
    assert joules_before < ours["metrics"]["energy_joules"] < joules_after, f"GPU {ours['index']}, energy"
    return len(pairs) + 1


def main(build, scratch):
    node = scratch / "witness.toml"
    node.write_text(NODE)
    status = [build / "bin/gpuscope", "status", "--json", "--simulate", node, "--state-dir", scratch]
    subprocess.check_output(status)
    os.environ["GPUSCOPE_SIM_NODE"] = str(next(scratch.glob("sim/witness/*/node")).parent)
    # The binding opens the library by its name, and so finds this one.
    ctypes.CDLL(str(build.resolve() / "lib/gpuscope/sim/libnvidia-ml.so.1"))
    nv.nvmlInit()
    gpus = [nv.nvmlDeviceGetHandleByIndex(index) for index in range(nv.nvmlDeviceGetCount())]
    joules = [nv.nvmlDeviceGetTotalEnergyConsumption(gpu) / 1000 for gpu in gpus]
    ours = json.loads(subprocess.check_output(status))["gpus"]
    compared = sum(compare(*each) for each in zip(gpus, ours, joules, strict=True))
    print(f"nvidia-ml-py agrees on {compared} values of {len(gpus)} GPUs.")


main(Path(sys.argv[1]), Path(sys.argv[2]))
