// The frame that every page shares, and the list of pages.
import { useEffect, useState } from "preact/hooks";

import { useMonitor } from "./data/monitor";
import { LivePage } from "./live/page";
import { ProfilePage } from "./profile/page";
import { Header } from "./ui/header";
import { HelpProvider } from "./ui/help";
import { Alerts, DriverReleased, LostServer } from "./ui/notices";
import { useTheme } from "./ui/theme";

const pages = [
  { hash: "#live", title: "Live", View: LivePage },
  { hash: "#profile", title: "Profile", View: ProfilePage },
] as const;

function useHash() {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return hash;
}

export function App() {
  const monitor = useMonitor();
  const { status, catalogue, connection } = monitor;
  const [theme, toggleTheme] = useTheme();
  const hash = useHash();
  const page = pages.find((candidate) => candidate.hash === hash) ?? pages[0];

  const title = [
    connection === "lost" ? "Offline" : status?.alerts.length ? `⚠ ${status.alerts.length}` : null,
    status?.hostname,
    status?.simulated && "Simulated",
    "gpuscope",
  ]
    .filter(Boolean)
    .join(" · ");
  useEffect(() => {
    document.title = title;
  }, [title]);

  return (
    <HelpProvider catalogue={catalogue} gpus={status?.gpus ?? []}>
      <div class="masthead">
        <Header
          status={status}
          connection={connection}
          pages={pages}
          current={page.hash}
          theme={theme}
          toggleTheme={toggleTheme}
        />
        {connection === "lost" && <LostServer status={status} />}
      </div>
      <main class={connection === "lost" ? "outdated" : undefined}>
        {status?.driver_released && <DriverReleased />}
        {status && <Alerts status={status} />}
        {status && catalogue.size > 0 ? (
          <page.View monitor={{ ...monitor, status }} theme={theme} />
        ) : (
          connection !== "lost" && <p class="empty">Waiting for the first sample…</p>
        )}
      </main>
    </HelpProvider>
  );
}
