// The documents of the HTTP API. URLs are relative, so the page works under any prefix of a proxy.

export type Reason = "unsupported" | "denied" | "lost" | "asleep" | "stale" | "failed";

export interface Readings {
  metrics: Partial<Record<string, number>>;
  missing: Partial<Record<string, Reason>>;
}

export interface Process {
  pid: number;
  name: string | null;
  user: string | null;
  command: string | null;
  type: string | null;
  memory_bytes: number | null;
  busy_percent: number | null;
  mig_instance: number | null;
}

export interface MigInstance {
  gpu_instance: number;
  compute_instance: number;
  profile: string | null;
  uuid: string | null;
  sm_count: number | null;
  memory_used_bytes: number | null;
  memory_total_bytes: number | null;
}

interface GpuBasics {
  index: number;
  vendor: string;
  name: string | null;
  uuid: string | null;
  pci_address: string | null;
  unified_memory: boolean;
  unavailable: Reason | null;
  note: string | null;
}

export interface Gpu extends GpuBasics, Readings {
  clock_events: { id: string; title: string; abnormal: boolean }[];
  processes_missing: Reason | null;
  processes: Process[];
  mig_instances: MigInstance[];
}

export interface Alert {
  id: string;
  gpu: number;
  severity: "warning" | "critical";
  summary: string;
  action: string | null;
  since_ms: number;
}

export interface Status {
  simulated: boolean;
  time_ms: number;
  hostname: string | null;
  interval_ms: number;
  longest_gap_ms: number;
  driver_released: boolean;
  notes: string[];
  alerts: Alert[];
  host: Readings;
  gpus: Gpu[];
}

export interface Metric {
  id: string;
  title: string;
  unit: string | null;
  scope: "gpu" | "host";
  kind: "gauge" | "counter";
  history: boolean;
  meaning: string;
  sources: Partial<Record<string, string>>;
}

export type Catalogue = ReadonlyMap<string, Metric>;

export interface MetricHistory {
  metric: string;
  time_ms: number[];
  series: { gpu: number | null; values: (number | null)[] }[];
}

export interface Spec extends Record<
  "sm_count" | "memory_gb_per_second" | "fp32_tflops" | "bf16_tflops" | "power_watts",
  number | null
> {
  /** The keys of the figures that no source confirmed. */
  unverified: string[];
}

export interface GpuProfile extends GpuBasics {
  serial: string | null;
  pci_id: string | null;
  kernel_driver: string | null;
  firmware: string | null;
  architecture: string | null;
  compute_capability: string | null;
  numa_node: number | null;
  cpu_affinity: string | null;
  memory_total_bytes: number | null;
  link: Record<
    | "pcie_generation"
    | "pcie_generation_max"
    | "pcie_width"
    | "pcie_width_max"
    | "nvlink_links"
    | "nvlink_links_active",
    number | null
  > | null;
  topology: (string | null)[] | null;
  spec: Spec | null;
}

export interface Profile {
  system: Record<
    "hostname" | "os" | "kernel" | "architecture" | "product" | "cpu_model" | "container" | "virtual_machine",
    string | null
  > &
    Record<"cpu_sockets" | "cpu_cores" | "cpu_threads" | "memory_total_bytes", number | null> & {
      numa_nodes: { id: number; cpus: string | null; memory_bytes: number | null }[];
    };
  software: Record<
    "nvidia_driver" | "cuda_driver" | "cuda_toolkit" | "cudnn" | "nccl" | "amdgpu_driver" | "rocm",
    string | null
  > & { opencl: string[] };
  notes: string[];
  gpus: GpuProfile[];
}

export const eventsUrl = "api/v1/events";

async function get<T>(path: string, signal: AbortSignal): Promise<T> {
  const response = await fetch(`api/v1/${path}`, { signal, cache: "no-store" });
  if (!response.ok) throw new Error(`${path} answered ${response.status}`);
  return (await response.json()) as T;
}

export async function getCatalogue(signal: AbortSignal): Promise<Catalogue> {
  const { metrics } = await get<{ metrics: Metric[] }>("metrics", signal);
  return new Map(metrics.map((metric) => [metric.id, metric]));
}

export const getHistory = (metric: string, seconds: number, signal: AbortSignal) =>
  get<MetricHistory>(`history?metric=${encodeURIComponent(metric)}&seconds=${seconds}`, signal);

export const getProfile = (signal: AbortSignal) => get<Profile>("profile", signal);
