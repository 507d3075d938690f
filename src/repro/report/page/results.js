// Each copy button copies the command beside it.
for (const button of document.querySelectorAll(".command button")) {
  button.hidden = false;
  button.onclick = async () => {
    const command = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(command); // the browser keeps its clipboard to itself
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  };
}

// From file://, Chrome shows a linked file in place of saving it. So a table's link carries its text.
if (location.protocol === "file:") {
  for (const link of document.querySelectorAll("a[data-text]")) {
    link.onclick = (event) => {
      event.preventDefault();
      const href = URL.createObjectURL(new Blob([JSON.parse(link.dataset.text)]));
      const download = decodeURIComponent(link.pathname.split("/").pop());
      Object.assign(document.createElement("a"), { href, download }).click();
    };
  }
}
