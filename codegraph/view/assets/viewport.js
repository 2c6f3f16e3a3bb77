// Zooming, panning, and moving between boxes with the arrow keys.

const ZOOM_STEP = 1.2;
const MIN_ZOOM = 0.2;
const MIN_READABLE_ZOOM = 0.75;
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

class Viewport {
  constructor() {
    this.frame = byId("viewport");
    this.size = { width: 1, height: 1 };
    this.zoom = 1;
    byId("zoom-in").addEventListener("click", () => this.zoomTo(this.zoom * ZOOM_STEP));
    byId("zoom-out").addEventListener("click", () => this.zoomTo(this.zoom / ZOOM_STEP));
    byId("zoom-fit").addEventListener("click", () => this.fit(MIN_ZOOM));
    this.frame.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    this.frame.addEventListener("pointerdown", (event) => this.onPress(event));
    this.frame.addEventListener("keydown", (event) => this.onKey(event));
  }

  resize(size) {
    this.size = size;
    byId("stage").style.transform = `scale(${this.zoom})`;
    byId("extent").style.width = `${Math.floor(size.width * this.zoom)}px`;
    byId("extent").style.height = `${Math.floor(size.height * this.zoom)}px`;
  }

  zoomTo(zoom) {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.frame;
    const before = this.zoom;
    this.zoom = Math.min(2, Math.max(MIN_ZOOM, zoom));
    this.resize(this.size);
    const about = (start, span) => ((start + span / 2) * this.zoom) / before - span / 2;
    this.frame.scrollTo(about(scrollLeft, clientWidth), about(scrollTop, clientHeight));
  }

  position() {
    return { zoom: this.zoom, left: this.frame.scrollLeft, top: this.frame.scrollTop };
  }

  restore({ zoom, left, top }) {
    this.zoomTo(zoom);
    this.frame.scrollTo(left, top);
  }

  fit(least = MIN_READABLE_ZOOM) {
    const { offsetWidth, offsetHeight } = this.frame;
    const whole = Math.min(offsetWidth / this.size.width, offsetHeight / this.size.height, 1.1);
    this.zoomTo(Math.max(least, whole));
    this.frame.scrollTo(0, (this.frame.scrollHeight - this.frame.clientHeight) / 2);
  }

  onWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoomTo(this.zoom * Math.exp(-event.deltaY / 400));
  }

  onPress(event) {
    if (event.pointerType !== "mouse" || event.button || event.target.closest("button")) return;
    const isOnScrollbar =
      event.offsetX >= this.frame.clientWidth || event.offsetY >= this.frame.clientHeight;
    if (event.target === this.frame && isOnScrollbar) return;
    const dragging = new AbortController();
    const pan = (moved) => this.frame.scrollBy(-moved.movementX, -moved.movementY);
    addEventListener("pointermove", pan, { signal: dragging.signal });
    addEventListener("pointerup", () => dragging.abort(), { once: true });
  }

  onKey(event) {
    const direction = DIRECTIONS[event.key];
    if (!direction || event.altKey || event.metaKey || !event.target.matches("button")) return;
    event.preventDefault();
    const start = event.target.closest(".head, .row").getBoundingClientRect();
    const distance = (port) => {
      const end = port.getBoundingClientRect();
      const [x, y] = [end.left - start.left, end.top - start.top];
      const ahead = x * direction[0] + y * direction[1];
      return ahead > 1
        ? ahead + 100 * Math.abs(x * direction[1]) + Math.abs(y * direction[0]) / 10
        : Infinity;
    };
    const ahead = [...this.frame.querySelectorAll(".port")].filter(
      (port) => distance(port) < Infinity,
    );
    ahead.sort((one, other) => distance(one) - distance(other))[0]?.focus();
  }
}
