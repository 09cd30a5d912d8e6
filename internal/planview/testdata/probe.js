// Uses the page as a person would, and adds what it then shows as JSON, for browser_test.go.
{
  const seen = { title: document.title, images: document.images.length };
  const texts = (selector) => Array.from(document.querySelectorAll(selector), (e) => e.textContent);
  const point = (step, byte) => {
    const f = frameOf(arena, view.bytes);
    return { x: f.x(step), y: f.y(byte) };
  };
  const send = (Kind, type, { x, y }, more) => {
    const { left, top } = arena.getBoundingClientRect();
    arena.dispatchEvent(new Kind(type, { clientX: left + x, clientY: top + y, cancelable: true, ...more }));
  };
  const listed = () => texts("#list-title, #list td:first-child");

  seen.atFirst = listed();
  if (buffers.length > 0) {
    const peak = plan.peakStep;
    for (let i = 0; i < 12; i++) arena.dispatchEvent(new KeyboardEvent("keydown", { key: "+" }));
    send(WheelEvent, "wheel", point(peak + 0.5, 0), { deltaY: 400 });
    send(PointerEvent, "pointermove", point(peak + 1, 1500));
    seen.tip = tip.hidden ? [] : texts("#tip div");
    const { x, y } = point(peak + 1, 300), [red, , blue] = arena.getContext("2d").getImageData(x, y, 1, 1).data;
    seen.peakIsWarm = red > blue;

    const from = view.steps[0];
    send(PointerEvent, "pointerdown", point(peak + 1, 0));
    send(PointerEvent, "pointermove", point(peak, 0));
    send(PointerEvent, "pointerup", point(peak, 0));
    seen.stepsDragged = Math.round(view.steps[0] - from);

    send(PointerEvent, "pointerdown", point(peak + 2.5, 0));
    send(PointerEvent, "pointerup", point(peak + 2.5, 0));
    seen.afterClick = listed();

    byId("find").value = "T9999";
    byId("find").dispatchEvent(new Event("input"));
    seen.found = listed();

    byId("whole").click();
    seen.stepsShown = view.steps[1] - view.steps[0];
  }
  document.body.appendChild(element("pre", encodeURIComponent(JSON.stringify(seen)))).id = "seen";
}
