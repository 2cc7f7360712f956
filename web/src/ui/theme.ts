// Light or dark: the system's choice until the viewer makes another.
import { useEffect, useState } from "preact/hooks";

export type Theme = "light" | "dark";

const storageKey = "gpuscope.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (systemIsDark.matches ? "dark" : "light");
const paletteSize = 8;

// A browser that blocks site data throws on any use of localStorage; the choice then lasts for the visit.
function storedTheme(): Theme | null {
  try {
    const stored = localStorage.getItem(storageKey);
    return stored === "light" || stored === "dark" ? stored : null;
  } catch {
    return null;
  }
}

function storeTheme(theme: Theme | null) {
  try {
    if (theme) localStorage.setItem(storageKey, theme);
    else localStorage.removeItem(storageKey);
  } catch {
    return;
  }
}

export function useTheme(): [Theme, toggle: () => void] {
  // Not read at each render: Chromium drops the change event if `matches` is read just before it.
  const [system, setSystem] = useState(systemTheme);
  const [chosen, setChosen] = useState(storedTheme);
  useEffect(() => {
    const follow = () => setSystem(systemTheme());
    follow();
    systemIsDark.addEventListener("change", follow);
    return () => systemIsDark.removeEventListener("change", follow);
  }, []);

  const theme = chosen ?? system;
  // Not in an effect: the charts' effects run before this one would, and they read the theme's colours.
  if (document.documentElement.dataset.theme !== theme) document.documentElement.dataset.theme = theme;

  function toggle() {
    const next = theme === "dark" ? "light" : "dark";
    // Toggling back to the system's theme goes back to following the system.
    const choice = next === system ? null : next;
    setChosen(choice);
    storeTheme(choice);
  }
  return [theme, toggle];
}

/** The CSS variable that holds the colour of a GPU, or of a chart's nth line. */
export const seriesVariable = (index: number) => `--series-${index % paletteSize}`;

/** Gives an element and its children that colour as `--series`. */
export const seriesStyle = (index: number) => ({ "--series": `var(${seriesVariable(index)})` });
