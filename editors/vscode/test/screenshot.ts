// Makes docs/images/vscode.png: a turn in which an agent has broken two of the demo's callers, and silenced an old error.
import assert from "node:assert/strict";
import fs from "node:fs";
import { HookedAgent } from "./hooked";
import { eventually, Site } from "./site";
import { Workbench } from "./workbench";

const settings = {
  "window.autoDetectColorScheme": false,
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
site.copyDemo();
const code = await Workbench.launch({ viewport: { width: 1280, height: 640 }, deviceScaleFactor: 1.5 });
const agent = new HookedAgent(site, "shop", "demo");
try {
  await code.openFolder(await site.serve(settings, "--disable-workspace-trust"), site.path("shop"));
  await code.status().click();
  await agent.prompt();
  await agent.edit("src/shop/catalog.py", "Book:\n        return self._by_isbn[isbn]", "Book | None:\n        return self._by_isbn.get(isbn)");
  await agent.edit("src/shop/invoice.py", '{serial:04}"', '{serial:04}"  # type: ignore');
  await agent.stop();
  await code.row("type: ignore").waitFor();

  const { mouse } = code.page;
  const sidebar = await code.find(".part.sidebar").boundingBox();
  assert.ok(sidebar);
  await mouse.move(sidebar.x + sidebar.width, 400);
  await mouse.down();
  await mouse.move(440, 400, { steps: 5 });
  await mouse.up();

  await code.row(/^catalog.py/).click();
  await code.find(".editor.modified .view-line", /Book\s\|\sNone/).waitFor();
  await code.run("View: New Editor Group Below");
  await code.row('"price"').click();
  await code.line("total +=").waitFor();
  await code.run("Notifications: Clear All Notifications");
  await code.lens("2 new errors").waitFor();
  for (const group of await code.page.locator(".editor-group-container").all()) {
    await eventually(async () => {
      await group.hover({ position: { x: 600, y: 100 } });
      await mouse.wheel(0, 500);
      const bar = group.locator(".editor-scrollable > .scrollbar.vertical").last();
      const [track, slider] = [await bar.boundingBox(), await bar.locator(".slider").boundingBox()];
      assert.ok(track && slider && slider.y + slider.height >= track.y + track.height - 1, "the end of the file is not in view");
    });
  }
  await code.row("turn in shop").hover();
  fs.mkdirSync("../../docs/images", { recursive: true });
  await code.page.screenshot({ path: "../../docs/images/vscode.png" });
} finally {
  await code.close();
  await site.close();
}
