// Makes docs/images/vscode.png: a turn in which an agent has broken two of the demo's callers, and silenced an old error.
import fs from "node:fs";
import { HookedAgent } from "./hooked";
import { Site } from "./site";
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
const code = await Workbench.launch({ viewport: { width: 1280, height: 720 }, deviceScaleFactor: 1.5 });
const agent = new HookedAgent(site, "shop", "demo");
try {
  await code.openFolder(await site.serve(settings, "--disable-workspace-trust"), site.path("shop"));
  await code.status().click();
  await agent.prompt();
  await agent.edit("src/shop/catalog.py", "Book:\n        return self._by_isbn[isbn]", "Book | None:\n        return self._by_isbn.get(isbn)");
  await agent.edit("src/shop/invoice.py", '{serial:04}"', '{serial:04}"  # type: ignore');
  await agent.stop();
  await code.row("type: ignore").waitFor();

  await code.row(/^catalog.py/).click();
  await code.find(".editor.modified .view-line", /Book\s\|\sNone/).waitFor();
  await code.run("View: New Editor Group Below");
  await code.row('"price"').click();
  await code.line("total +=").waitFor();
  await code.run("Notifications: Clear All Notifications");
  await code.run("Show or Focus Hover");
  await code.find(".monaco-hover", '"price"').waitFor();
  fs.mkdirSync("../../docs/images", { recursive: true });
  await code.page.screenshot({ path: "../../docs/images/vscode.png" });
} finally {
  await code.close();
  await site.close();
}
