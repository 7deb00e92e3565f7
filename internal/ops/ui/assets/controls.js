// Shortcuts for the forms, all of which also work without a script.

/** Whether the last input came from the keyboard. */
let typing = false;

addEventListener("pointerdown", () => (typing = false));

addEventListener("keydown", (event) => {
  typing = true;
  const inField = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  const search = document.getElementById("search");
  if (event.key === "/" && !inField && !event.ctrlKey && !event.metaKey && search instanceof HTMLInputElement) {
    event.preventDefault();
    search.focus();
    search.select();
  }
});

// A choice made with the pointer applies at once. Each arrow key makes a choice too, so the keyboard goes on to the button.
addEventListener("change", (event) => {
  if (event.target instanceof HTMLSelectElement && !typing) {
    event.target.form?.requestSubmit();
  }
});

// Empty fields stay out of the URL.
addEventListener("formdata", (event) => {
  if (event instanceof FormDataEvent) {
    for (const [name, value] of Array.from(event.formData)) {
      if (value === "") {
        event.formData.delete(name);
      }
    }
  }
});

// A page that Back restores whole would show the choices that led away from it, and not those of its URL.
addEventListener("pageshow", (event) => {
  if (event.persisted) {
    for (const form of document.forms) {
      form.reset();
    }
  }
});
