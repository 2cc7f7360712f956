const paths = {
  pulse: "M4 13h4l2.5-6 3 10 2.5-5h4",
  sun: "M8 12a4 4 0 1 0 8 0a4 4 0 1 0-8 0M12 3v2m0 14v2M3 12h2m14 0h2M5.6 5.6L7 7m10 10l1.4 1.4M5.6 18.4L7 17M17 7l1.4-1.4",
  moon: "M20 14.5A8.5 8.5 0 0 1 9.5 4A8.5 8.5 0 1 0 20 14.5z",
  warning: "M12 4L2.5 20h19zM12 10v4.5m0 2.7v.1",
  info: "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M12 11v5m0-8.2v.1",
  chevron: "M7 10l5 5l5-5",
};

export function Icon({ name }: { name: keyof typeof paths }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
