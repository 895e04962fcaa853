const player = document.getElementById("player");
const { reels, times } = JSON.parse(player.querySelector("script").textContent);
const [slider, button] = ["input", "button"].map((name) => player.querySelector(name));
let timer = null;

function show() {
  const away = (frame) => Math.abs(frame.time - times[slider.value]);
  player.querySelectorAll(".pane").forEach((pane, place) => {
    const reel = reels[pane.querySelector("select").selectedIndex];
    const frame = reel.frames.reduce((best, each) => (away(each) < away(best) ? each : best));
    const [line, dot] = player.querySelectorAll("g")[place].children;
    pane.querySelector("img").src = frame.image;
    pane.querySelector("figcaption").textContent = frame.caption;
    line.setAttribute("points", reel.line);
    dot.setAttribute("cx", frame.x);
    dot.setAttribute("cy", frame.y ?? 0);
    dot.setAttribute("r", frame.y === null ? 0 : 5);
  });
}

function step() {
  slider.value = (Number(slider.value) + 1) % times.length;
  show();
}

function setPlaying(isPlaying) {
  clearInterval(timer);
  timer = isPlaying ? setInterval(step, Math.max(300, 2700 / times.length)) : null;
  button.textContent = isPlaying ? "Pause" : "Play";
  if (isPlaying) step();
}

button.addEventListener("click", () => setPlaying(!timer));
player.addEventListener("input", show);
// After Back, a browser may restore the controls once this script has run, and sends no input event.
addEventListener("pageshow", () => setTimeout(show));
addEventListener("pagehide", () => setPlaying(false));
show();
