// Everything that the page knows about the machine, kept up to date.
import { useCallback, useEffect, useMemo, useRef, useState } from "preact/hooks";

import { type Catalogue, getCatalogue, getHistory, type Status } from "./api";
import { History } from "./history";
import { followSamples } from "./stream";
import { useRequest } from "./use-request";

export type Connection = "connecting" | "live" | "lost";

export interface Monitor {
  status: Status;
  connection: Connection;
  catalogue: Catalogue;
  history: History;
  historyError: string | undefined;
  rangeSeconds: number;
  setRangeSeconds: (seconds: number) => void;
}

const noMetrics: Catalogue = new Map();

export function useMonitor(): Omit<Monitor, "status"> & { status: Status | undefined } {
  const [status, setStatus] = useState<Status>();
  const [connection, setConnection] = useState<Connection>("connecting");
  const [rangeSeconds, setRangeSeconds] = useState(300);
  const [history] = useState(() => new History());

  // Each connection asks again, since it may be to a server that was restarted or upgraded.
  const live = connection === "live";
  const { answer: catalogue = noMetrics } = useRequest(live ? getCatalogue : null);
  const charted = useMemo(
    () => [...catalogue.values()].filter((metric) => metric.history).map(({ id }) => id),
    [catalogue],
  );
  const chartedNow = useRef(charted);
  chartedNow.current = charted;

  useEffect(
    () =>
      followSamples({
        onSample(sample, first) {
          if (first) history.clear();
          history.append(sample, chartedNow.current);
          setStatus(sample);
          setConnection("live");
        },
        onLost: () => setConnection("lost"),
      }),
    [history],
  );

  // A GPU that appears takes its place in PCI order and renumbers those after it, so history loads again.
  const gpuList = status?.gpus.map((gpu) => gpu.pci_address ?? gpu.uuid).join();
  const loadHistory = useCallback(
    async (signal: AbortSignal) => {
      const documents = await Promise.all(charted.map((id) => getHistory(id, rangeSeconds, signal)));
      if (!signal.aborted) history.load(documents);
    },
    // eslint-disable-next-line react-hooks/exhaustive-deps
    [charted, history, rangeSeconds, gpuList],
  );
  const { error: historyError } = useRequest(live ? loadHistory : null);

  return { status, connection, catalogue, history, historyError, rangeSeconds, setRangeSeconds };
}
