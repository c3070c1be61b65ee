const attempts = document.getElementById("attempts");
const buttons = document.querySelectorAll("[data-filter]");

function filter(outcome) {
  attempts.dataset.show = outcome;
  for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.filter === outcome);
}

function reveal(hash) {
  const attempt = document.getElementById(decodeURIComponent(hash.slice(1)));
  if (!attempt?.dataset.outcome) return;
  if (attempt.dataset.outcome !== attempts.dataset.show) filter("all");
  attempt.open = true;
  attempt.scrollIntoView();
}

addEventListener("click", ({ target }) => {
  if (target.dataset.filter) filter(target.dataset.filter);
  else if (target.hash) reveal(target.hash);
});
reveal(location.hash);
