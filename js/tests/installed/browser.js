// Opens `page/` in Chromium, through Vite with its default settings.

import { createRequire } from "node:module";

import { onPath, tool } from "./support.js";

const FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

/** `mode` is `build`, or `dev` for Vite's development server. */
export async function withPage(mode, work) {
  const vite = await import(tool("vite"));
  const { chromium } = createRequire(import.meta.url)(tool("playwright-core"));
  const loopback = { host: "127.0.0.1", port: 0 };
  const config = { root: "page", logLevel: "error", server: loopback, preview: loopback };
  if (mode === "build") await vite.build(config);
  const server = mode === "build" ? await vite.preview(config) : await (await vite.createServer(config)).listen();
  const browser = await chromium.launch({ executablePath: onPath("chromium"), args: FLAGS });
  try {
    const page = await browser.newPage();
    page.on("pageerror", (error) => console.error(error));
    await page.goto(server.resolvedUrls.local[0]);
    await page.getByText("Māra has 42 HP.").waitFor();
    await work(page);
  } finally {
    await browser.close();
    await server.close();
  }
}
