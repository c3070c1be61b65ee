// Adds the counter to the project in the current folder.
const fs = require("node:fs");

const site = JSON.parse(fs.readFileSync("package.json", "utf8")).name;
const tag = `<script defer src="https://tally.example/count.js" data-site="${site}"></script>`;
const page = fs.readFileSync("index.html", "utf8");

if (!fs.existsSync("tally.json")) {
  fs.writeFileSync("tally.json", JSON.stringify({ site, ignore: [] }, null, 2) + "\n");
}
if (!page.includes(tag)) {
  fs.writeFileSync("index.html", page.replace("</head>", `  ${tag}\n  </head>`));
}
console.log(`Tally counts the views of ${site}.`);
