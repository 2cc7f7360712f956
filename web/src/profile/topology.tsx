// The path between each pair of GPUs, in the terms of `nvidia-smi topo -m`.
import type { GpuProfile } from "../data/api";

// From the fastest path to the slowest.
const paths = [
  { code: "NV#", meaning: "that many NVLinks", tone: "near" },
  { code: "PIX", meaning: "one PCIe switch", tone: "middle" },
  { code: "PXB", meaning: "several PCIe switches", tone: "middle" },
  { code: "PHB", meaning: "a PCIe host bridge", tone: "far" },
  { code: "NODE", meaning: "host bridges of one NUMA node", tone: "far" },
  { code: "SYS", meaning: "the link between NUMA nodes", tone: "far" },
  { code: "?", meaning: "unknown", tone: "" },
];

const pathOf = (code: string) => paths.find((path) => path.code === code.replace(/\d+$/, "#"));

export function Topology({ gpus }: { gpus: GpuProfile[] }) {
  const rows = gpus.map((gpu) => gpus.map((_, peer) => gpu.topology?.[peer] ?? "?"));
  const used = new Set(rows.flat().map(pathOf));
  return (
    <div class="panel">
      <div class="scroller padded">
        <table class="topology">
          <thead>
            <tr>
              <td />
              {gpus.map(({ index }) => (
                <th key={index} scope="col">
                  GPU {index}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {gpus.map(({ index }, row) => (
              <tr key={index}>
                <th scope="row">GPU {index}</th>
                {rows[row]!.map((code, peer) => (
                  <td key={peer} class={pathOf(code)?.tone}>
                    {peer === row ? "·" : code}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p class="table-note">
        {paths
          .filter((path) => used.has(path))
          .map(({ code, meaning }) => `${code}: ${meaning}`)
          .join(" · ")}
      </p>
    </div>
  );
}
