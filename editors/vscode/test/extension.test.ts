// A proposal in a window that starts in Restricted Mode: its marks, previews and runs, and the server behind them.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before } from "node:test";
import type { Locator } from "playwright-core";
import { Agent, newFilePatch } from "./agent";
import { applySteps } from "./apply";
import { eventually, onPath, required, Site } from "./site";
import { story } from "./story";
import { gone, Workbench } from "./workbench";

const site = new Site(["pyright", "pyright-langserver", "ruff", "uv"]);
const breaking = site.copyDemo();
const verdict = "2 new errors";
const agents: Agent[] = [];
let address: string;
let code: Workbench;
let agent: Agent;
const step = story(site, () => code);

async function hire(name: string, folder: string): Promise<Agent> {
  const hired = await Agent.start(site, name, folder);
  agents.push(hired);
  return hired;
}

before(async () => {
  const profiles = {
    python: { markers: ["pyproject.toml"], commands: [`PYTHONPATH=src '${onPath("pytest")}' -q`] },
    node: { markers: ["package.json"], commands: ["node --check index.js"] },
  };
  site.write("verify.json", JSON.stringify({ timeoutMs: 600_000, profiles }));
  site.write("web/package.json", "{}\n");
  site.write("web/index.js", "console.log(1);\n");
  site.write(
    "shop/tests/test_catalog.py",
    'import pytest\n\nfrom shop.catalog import Catalog\n\n\ndef test_unknown_isbn():\n    with pytest.raises(KeyError):\n        Catalog([]).find("0")\n',
  );
  // A workspace must not be able to choose the program.
  site.write("shop/.vscode/settings.json", JSON.stringify({ "shadowlens.path": site.path("shop/absent"), "files.autoSave": "off" }));
  address = await site.serve({ "editor.minimap.enabled": false });
  code = await Workbench.launch({ viewport: { width: 1600, height: 1000 } });
});

after(async () => {
  await Promise.allSettled([code?.close(), ...agents.map((hired) => hired.close())]);
  await site.close();
});

step("a window without Python starts no daemon, yet shows an agent's verification", async () => {
  await code.openFolder(address, site.path("web"));
  await eventually(() => assert.match(site.output(), /There is no Python here/));
  assert.ok(!fs.existsSync(site.path("run/daemon.sock")));

  await (await hire("Tester", "web")).verify();
  await code.status("passed").waitFor();
  await code.openFile("package.json");
  await code.lens(/^✓.*Verify.node/).waitFor();
  assert.ok(site.output().includes(`Starting ${site.packedBinary()} lsp`), site.output());
});

step("in Restricted Mode the view does not connect an agent", async () => {
  await code.openFolder(address, site.path("shop"));
  await code.status().click();
  await code.welcome("leave Restricted Mode").waitFor();
  assert.equal(await code.welcomeButton("Connect an Agent").count(), 0);
  await code.picture("restricted");
});

step("a proposal marks the caller's file", async () => {
  agent = await hire("Tester", "shop");
  await code.openFile("invoice.py");
  await agent.propose(breaking, "revise_patch");
  await code.hover(code.find(".squiggly-warning"), 'Proposed patch: "title" is not a known attribute of "None"');
});

step("the lens, the status bar and the view show the counts", async () => {
  await code.openFile("catalog.py");
  await code.lens(`✗ ${verdict}`).waitFor();
  await code.status("2 errors").click();
  for (const text of [verdict, "catalog.py", "invoice.py", "orders.py"]) await code.row(text).waitFor();
  await code.row('"price" is not a known attribute').click();
  await code.line("total += self.catalog.find").waitFor();
});

step("verify is off until the workspace is trusted", async () => {
  await code.openFile("catalog.py");
  await code.lens("Dismiss").waitFor();
  assert.equal(await code.lens("Verify").count(), 0);

  await code.run("Workspaces: Manage Workspace Trust");
  await code.find(".workspace-trust-editor").getByRole("button", { name: /^Trust(?! Parent)/ }).first().click();
  await gone(code.find(".statusbar-item", "Restricted Mode"));
  await code.page.keyboard.press("Escape");
  await code.openFile("catalog.py");
  await code.lens("Verify").waitFor();
});

step("preview opens the diff, and verify finds the test that the patch breaks", async () => {
  await code.clickLens("Preview");
  await code.find(".editor.modified .view-line", /Book\s\|\sNone/).waitFor();
  await code.find(".editor-actions").getByRole("button", { name: "Verify Patch" }).click();
  await code.row("test_unknown_isbn").click();
  await code.lens("✗ Proposed patch: test_unknown_isbn failed").waitFor();
  await code.status("1 failure").waitFor();
  await code.clickLens("Show log");
  await code.tab(".log").waitFor();
});

step("a whole run of the patch stands beside that of the affected tests", async () => {
  await code.run("Shadowlens: Run All Tests on Patch");
  await code.page.locator(".sidebar .monaco-list-row", { hasText: "test_unknown_isbn" }).nth(1).waitFor();
});

step("dismiss clears the marks, the lenses, the view and the preview", async () => {
  await code.run("Problems: Focus on Problems View");
  await code.problem("Proposed patch").waitFor();
  await code.row(/^catalog.py/).click();
  await code.tab("by Tester").waitFor();
  await code.openFile("catalog.py");
  await code.clickLens("Dismiss");
  for (const trace of [code.problem("Proposed patch"), code.lens(verdict), code.row(verdict), code.tab("by Tester"), code.status("error")]) {
    await gone(trace);
  }
});

step("a new file's finding shows on the patched side, and in Problems only while the preview is open", async () => {
  await agent.propose(breaking + newFilePatch("src/shop/stock.py", 'count: int = "many"'), "revise_patch");
  await code.status("3 errors").waitFor();
  await code.run("Shadowlens: Preview Patch");
  await code.tab("stock.py (created: patch in shop by Tester)").waitFor();
  await code.hover(code.find(".editor.modified .squiggly-error"), "is not assignable");
  await code.problem("is not assignable").waitFor();

  await code.run("View: Close Editor");
  await gone(code.problem("is not assignable"));
  await code.problem('"title" is not a known attribute').waitFor();
  await code.row("is not assignable").click();
  await code.problem("is not assignable").waitFor();

  await code.run("Shadowlens: Preview a File of the Patch…");
  await code.choice("orders.py").click();
  await code.tab("orders.py (affected: patch in shop by Tester)").waitFor();
  await code.hover(code.find(".squiggly-error"), '"price" is not a known attribute');
});

step("a bare apply refuses an unseen replacement; the lens changes the file and saves it, and undo takes it back", async () => {
  await agent.propose(breaking, "revise_patch");
  await gone(code.tab("by Tester"));
  await code.openFile("catalog.py");
  await code.lens(verdict).waitFor();
  await code.run("Shadowlens: Apply Patch");
  await code.notice("not the patch that you last previewed").waitFor();
  await code.clickLens("Apply");
  await code.line(/Book\s\|\sNone/).waitFor();
  await gone(code.lens(verdict));
  await code.notice("Applied the patch").waitFor();
  assert.match(fs.readFileSync(site.path("shop/src/shop/catalog.py"), "utf8"), /Book \| None/);

  await code.line(/Book\s\|\sNone/).click();
  await code.page.keyboard.press("ControlOrMeta+z");
  await code.line(/->\sBook:/).waitFor();
  await code.lens("Undone, not saved: src/shop/catalog.py").waitFor();
  await code.run("File: Save");
  await gone(code.row("Undone"));
});

const markup = "$(alert) [x](command:y) 100%s";

/** Sees that the markup, and the line after it, show as they were written. */
async function assertText(place: Locator): Promise<void> {
  await place.filter({ hasText: /\$\(alert\)\s\[x\]\s?\(command:y\)\s100%s[^]*next/ }).waitFor();
  assert.equal(await place.locator('.codicon-alert, a[href^="command:"], a[data-href^="command:"]').count(), 0);
}

step("a failing test gets its lens, where its message stays text", async () => {
  site.write("shop/tests/test_markup.py", `def test_markup():\n    raise ValueError("${markup} next\\nline")\n`);
  await code.run("Shadowlens: Verify Workspace");
  await assertText(code.row("test_markup"));
  await code.row("test_markup").click();
  await assertText(code.lens("✗ test_markup failed"));
  await assertText(code.problem("test_markup failed"));
});

step("markup in an author's name, a file name and a finding stays text everywhere", async () => {
  await agent.propose(breaking, "revise_patch");
  const other = await hire(`${markup}\nnext`, "shop");
  const name = `${markup}\nnext.py`;
  await other.propose(newFilePatch(name, `count: int = "${markup} next"`), "revise_patch");

  await assertText(code.row("1 new error"));
  await assertText(code.row("next.py"));
  await assertText(code.row("is not assignable"));
  await assertText(await code.hover(code.row("is not assignable"), "reportAssignmentType"));
  await assertText(await code.hover(code.status("3 errors"), verdict));

  await code.run("Shadowlens: Preview a File of the Patch…");
  await assertText(code.choice("1 new error").locator(".label-description").first());
  await code.choice("1 new error").click();
  await assertText(code.choice("1 finding"));
  await code.choice("1 finding").click();
  await assertText(code.tab("(created"));
  await assertText(await code.hover(code.find(".editor.modified .squiggly-error"), "is not assignable"));

  await code.run("Shadowlens: Verify Patch");
  await assertText(code.notice("with the proposal by"));
  await code.run("Shadowlens: Dismiss Patch");
  await gone(code.tab("(created"));
  await code.row(verdict).waitFor();
});

step("VS Code's own agent gets the MCP server and its tools", async () => {
  await code.run("MCP: List Servers");
  await code.choice("shadowlens").click();
  await code.choice("Start Server").click();
  await code.find(".part.panel .view-line", /Discovered\s3\stools/).waitFor();
});

step("a wrong path in the settings is named, and a right one is used", async () => {
  site.write("user/Machine/settings.json", JSON.stringify({ "shadowlens.path": `/${markup}\nnext` }));
  await assertText(code.notice("names no executable file"));
  await code.status("not running").waitFor();

  site.write("user/Machine/settings.json", JSON.stringify({ "shadowlens.path": required("SHADOWLENS") }));
  await code.status("2 errors").waitFor();
  await eventually(() => assert.ok(site.output().includes(`Starting ${required("SHADOWLENS")} lsp`)));
});

step("a command that follows a restart finds the proposal", async () => {
  const starts = () => site.output().split(`Starting ${required("SHADOWLENS")} lsp`).length;
  const earlier = starts();
  await code.run("Shadowlens: Restart Server");
  await code.run("Shadowlens: Preview Patch");
  await code.tab("by Tester").waitFor();
  await eventually(() => assert.equal(starts(), earlier + 1));
});

applySteps(site, step, async () => {
  await code.openFolder(address, site.path("desk"));
  return [code, await hire("Tester", "desk")];
});
