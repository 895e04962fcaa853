const zoom = document.getElementById("zoom");

function enlargeImage(image) {
  zoom.querySelector("img").src = image.src;
  zoom.querySelector("p").textContent = image.closest("figure").querySelector("figcaption").textContent;
  zoom.showModal();
}

document.querySelectorAll(".zoomable").forEach((image) => {
  image.addEventListener("click", () => enlargeImage(image));
  image.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    // Otherwise the same key would go on to press the dialog's button.
    event.preventDefault();
    enlargeImage(image);
  });
});
zoom.addEventListener("click", () => zoom.close());
