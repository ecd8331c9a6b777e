import { Engine } from "hognose";

window.start = async (options) => {
  await Promise.all([import("hognose/tokenizers"), import("hognose/unicode-names")]);
  window.engine = new Engine(options);
};

document.body.textContent = new Engine().render("{{name}} has {{hp}} HP.", { name: "Māra", hp: 42 });
