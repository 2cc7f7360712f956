// What is in the machine.
import { useCallback } from "preact/hooks";

import { getProfile, type GpuProfile, type Profile, type Spec } from "../data/api";
import type { Monitor } from "../data/monitor";
import { useRequest } from "../data/use-request";
import { formatQuantity, plural } from "../ui/format";
import { Notes } from "../ui/notices";
import { Section } from "../ui/section";
import { seriesStyle } from "../ui/theme";
import { Topology } from "./topology";

type Fact = [title: string, value: string | number | null | undefined];

const list = (...parts: (string | false | null | undefined)[]) => parts.filter(Boolean).join(", ");
const bytes = (value: number | null) => (value === null ? null : formatQuantity(value, "B"));

function systemFacts({ system }: Profile): Fact[] {
  const count = (value: number | null, noun: string) => value !== null && plural(value, noun);
  return [
    ["Hostname", system.hostname],
    ["Machine", system.product],
    ["OS", system.os],
    ["Kernel", list(system.kernel, system.architecture)],
    ["CPU", system.cpu_model],
    [
      "CPU layout",
      list(
        count(system.cpu_sockets, "socket"),
        count(system.cpu_cores, "core"),
        count(system.cpu_threads, "thread"),
      ),
    ],
    ["RAM", bytes(system.memory_total_bytes)],
    ...system.numa_nodes.map((node): Fact => [
      `NUMA node ${node.id}`,
      list(node.cpus && `CPUs ${node.cpus}`, bytes(node.memory_bytes)),
    ]),
    ["Container", system.container],
    ["Virtual machine", system.virtual_machine],
  ];
}

function softwareFacts({ software }: Profile): Fact[] {
  return [
    ["NVIDIA driver", software.nvidia_driver],
    ["CUDA (driver)", software.cuda_driver],
    ["CUDA (toolkit)", software.cuda_toolkit],
    ["cuDNN", software.cudnn],
    ["NCCL", software.nccl],
    ["amdgpu driver", software.amdgpu_driver],
    ["ROCm", software.rocm],
    ["OpenCL", list(...software.opencl)],
  ];
}

function pcie(generation: number | null | undefined, width: number | null | undefined) {
  return [generation != null && `Gen ${generation}`, width != null && `x${width}`].filter(Boolean).join(" ");
}

function published(spec: Spec, vendor: string) {
  const figures = [
    ["sm_count", vendor === "nvidia" ? "SMs" : "compute units"],
    ["memory_gb_per_second", "GB/s"],
    ["fp32_tflops", "TFLOP/s FP32"],
    ["bf16_tflops", "TFLOP/s BF16"],
    ["power_watts", "W"],
  ] as const;
  return list(
    ...figures.map(
      ([key, unit]) =>
        spec[key] !== null &&
        `${spec[key]}\u00a0${unit}${spec.unverified.includes(key) ? " (unverified)" : ""}`,
    ),
  );
}

function gpuFacts({ link, spec, ...gpu }: GpuProfile): Fact[] {
  const fastest = pcie(link?.pcie_generation_max, link?.pcie_width_max);
  return [
    ["Unavailable", gpu.unavailable],
    ["Note", gpu.note],
    ["Architecture", list(gpu.architecture, gpu.compute_capability)],
    ["Memory", list(bytes(gpu.memory_total_bytes), gpu.unified_memory && "shared with the CPU")],
    ["PCI", list(gpu.pci_address, gpu.pci_id)],
    ["PCIe link", list(pcie(link?.pcie_generation, link?.pcie_width), fastest && `at most ${fastest}`)],
    [
      "NVLinks",
      link?.nvlink_links ? `${link.nvlink_links_active ?? "?"} of ${link.nvlink_links} active` : null,
    ],
    ["NUMA node", gpu.numa_node],
    ["Nearest CPUs", gpu.cpu_affinity],
    ["Kernel driver", gpu.kernel_driver],
    ["Firmware", gpu.firmware],
    ["Serial", gpu.serial],
    ["UUID", gpu.uuid],
    ["Published", spec && published(spec, gpu.vendor)],
  ];
}

/** An unknown fact is left out, or listed with the word `absent` where one is given. */
function Facts({ facts, absent }: { facts: Fact[]; absent?: string }) {
  return (
    <dl class="facts">
      {facts.map(([title, value]) => {
        const known = value != null && value !== "";
        return (
          (known || absent) && (
            <div key={title}>
              <dt>{title}</dt>
              <dd class={known ? undefined : "missing"}>{known ? value : absent}</dd>
            </div>
          )
        );
      })}
    </dl>
  );
}

export function ProfilePage({ monitor }: { monitor: Monitor }) {
  const gpuCount = monitor.status.gpus.length;
  // A new function asks again, as it must when a GPU appears.
  // eslint-disable-next-line react-hooks/exhaustive-deps
  const request = useCallback((signal: AbortSignal) => getProfile(signal), [gpuCount]);
  const { answer: profile, error } = useRequest(monitor.connection === "live" ? request : null);
  if (!profile)
    return <p class="empty">{error ? `Could not load the profile: ${error}` : "Loading the profile…"}</p>;

  return (
    <>
      <Notes notes={profile.notes} />
      <div class="columns">
        <Section title="System">
          <div class="panel padded">
            <Facts facts={systemFacts(profile)} />
          </div>
        </Section>
        <Section title="Software">
          <div class="panel padded">
            <Facts facts={softwareFacts(profile)} absent="not found" />
          </div>
        </Section>
      </div>
      {profile.gpus.length > 0 && (
        <Section title="GPUs">
          <div class="gpu-profiles">
            {profile.gpus.map((gpu) => (
              <article
                key={gpu.index}
                class="panel padded"
                style={seriesStyle(gpu.index)}
                aria-label={`GPU ${gpu.index}`}
              >
                <h3 class="card-title">
                  <span class="gpu-index">{gpu.index}</span> {gpu.name ?? "Unknown model"}
                </h3>
                <Facts facts={gpuFacts(gpu)} />
              </article>
            ))}
          </div>
        </Section>
      )}
      {profile.gpus.length > 1 && (
        <Section title="Topology">
          <Topology gpus={profile.gpus} />
        </Section>
      )}
    </>
  );
}
