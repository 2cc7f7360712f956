import type { Status } from "../data/api";
import type { Connection } from "../data/monitor";
import { formatClock } from "./format";
import { Icon } from "./icon";
import type { Theme } from "./theme";

const connectionTitles: Record<Connection, string> = {
  connecting: "Connecting",
  live: "Live",
  lost: "Offline",
};

interface Props {
  status: Status | undefined;
  connection: Connection;
  pages: readonly { hash: string; title: string }[];
  current: string;
  theme: Theme;
  toggleTheme: () => void;
}

export function Header({ status, connection, pages, current, theme, toggleTheme }: Props) {
  const toggleLabel = `Switch to the ${theme === "dark" ? "light" : "dark"} theme`;
  return (
    <header class="header">
      <div class="identity">
        <span class="logo">
          <Icon name="pulse" />
        </span>
        <span class="brand">gpuscope</span>
        {status && <h1>{status.hostname ?? "unknown host"}</h1>}
        {status?.simulated && (
          <span class="simulated" title="These readings come from a simulated driver, not from hardware.">
            Simulated
          </span>
        )}
      </div>
      <nav aria-label="Pages">
        {pages.map(({ hash, title }) => (
          <a key={hash} href={hash} aria-current={hash === current ? "page" : undefined}>
            {title}
          </a>
        ))}
      </nav>
      <span class={`connection ${connection}`}>
        {connectionTitles[connection]}
        {status && connection === "live" && <time>{formatClock(status.time_ms)}</time>}
      </span>
      <button
        type="button"
        class="theme-toggle"
        onClick={toggleTheme}
        aria-label={toggleLabel}
        title={toggleLabel}
      >
        <Icon name={theme === "dark" ? "sun" : "moon"} />
      </button>
    </header>
  );
}
