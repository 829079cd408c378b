// Makes docs/images/vscode.png: the demo's breaking patch, as an agent has just proposed it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { Agent } from "./agent";
import { eventually, Site } from "./site";
import { Workbench } from "./workbench";

const settings = {
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.layoutControl.enabled": false,
  "workbench.hover.delay": 60_000,
  "window.commandCenter": false,
  "window.title": "${rootName}",
  "breadcrumbs.enabled": false,
  "chat.disableAIFeatures": true,
  "diffEditor.renderSideBySide": false,
  "diffEditor.renderOverviewRuler": false,
  "editor.lightbulb.enabled": "off",
  "editor.minimap.enabled": false,
  "editor.occurrencesHighlight": "off",
  "editor.scrollBeyondLastLine": false,
  "editor.stickyScroll.enabled": false,
};

const site = new Site(["pyright", "pyright-langserver", "ruff", "uv"]);
const patch = site.copyDemo();
const code = await Workbench.launch({ viewport: { width: 1280, height: 750 }, deviceScaleFactor: 1.5 });
const agent = await Agent.start(site, "Agent", "shop");
try {
  const address = await site.serve(settings, "--disable-workspace-trust");
  await Promise.all([code.openFolder(address, site.path("shop")), agent.propose(patch, "revise_patch")]);
  await code.status("2 new errors").click();

  const { mouse } = code.page;
  const sidebar = await code.find(".part.sidebar").boundingBox();
  assert.ok(sidebar);
  await mouse.move(sidebar.x + sidebar.width, 400);
  await mouse.down();
  await mouse.move(470, 400, { steps: 5 });
  await mouse.up();

  await code.openFile("catalog.py");
  await code.lens("Apply").waitFor();
  await code.run("View: New Editor Group Below");
  await code.row("catalog.py").click();
  await code.find(".editor.modified .view-line", /Book\s\|\sNone/).waitFor();
  await code.run("View: New Editor Group Below");
  await code.row('"price"').click();
  await code.line("total +=").waitFor();
  await code.run("View: Reset Editor Group Sizes");
  await code.run("Notifications: Clear All Notifications");
  for (const index of [0, 1, 2]) {
    const group = code.page.locator(".editor-group-container").nth(index);
    await eventually(async () => {
      await group.hover({ position: { x: 600, y: 100 } });
      await mouse.wheel(0, 500);
      const bar = group.locator(".editor-scrollable > .scrollbar.vertical").last();
      const [track, slider] = [await bar.boundingBox(), await bar.locator(".slider").boundingBox()];
      assert.ok(track && slider && slider.y + slider.height >= track.y + track.height - 1, "the end of the file is not in view");
    });
  }
  await code.run("Show or Focus Hover");
  await code.find(".monaco-hover", "Proposed patch").waitFor();
  fs.mkdirSync("../../docs/images", { recursive: true });
  await code.page.screenshot({ path: "../../docs/images/vscode.png" });
} finally {
  await Promise.allSettled([code.close(), agent.close()]);
  await site.close();
}
