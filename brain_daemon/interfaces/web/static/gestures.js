// Drag to pan, pinch or scroll to zoom, and tap.

const TAP_PIXELS = 6;

export function followGestures(surface, { pan, zoom, tap }) {
  const pointers = new Map();
  let travelled = 0;

  const within = (event) => {
    const { left, top } = surface.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };

  surface.addEventListener("pointerdown", (event) => {
    surface.setPointerCapture(event.pointerId);
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, within(event));
  });

  surface.addEventListener("pointermove", (event) => {
    const was = pointers.get(event.pointerId), now = within(event);
    if (!was) return;
    pointers.set(event.pointerId, now);
    travelled += Math.hypot(now.x - was.x, now.y - was.y);
    const [, other] = [...pointers].find(([id]) => id !== event.pointerId) ?? [];
    const apart = (point) => Math.hypot(point.x - other.x, point.y - other.y) || 1;
    if (other) zoom(apart(now) / apart(was), other);
    else pan(now.x - was.x, now.y - was.y);
  });

  surface.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && travelled < TAP_PIXELS) tap(within(event));
  });
  surface.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));

  surface.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      zoom(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 500)), within(event));
    },
    { passive: false },
  );
}
