// A person who has only the extension, and the editor's default settings: from the set-up to an agent's turns and proposals.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { after, before } from "node:test";
import { Agent, newFilePatch } from "./agent";
import { HookedAgent } from "./hooked";
import { eventually, onPath, Site } from "./site";
import { story } from "./story";
import { gone, Workbench } from "./workbench";

const site = new Site(["ruff", "uv"]);
const breaking = site.copyDemo();
const link = site.path("home/.local/bin/shadowlens");
const catalog = "shop/src/shop/catalog.py";
const invoice = "shop/src/shop/invoice.py";
const removeAdd = `--- a/src/shop/orders.py
+++ b/src/shop/orders.py
@@ -13,5 +13,2 @@
 
-    def add(self, isbn: str, count: int = 1) -> None:
-        self.copies[isbn] = self.copies.get(isbn, 0) + count
-
     def total(self) -> Decimal:
`;
const agents: Agent[] = [];
let address: string;
let code: Workbench;
let agent: Agent;
const step = story(site, () => code);

async function hire(folder: string): Promise<Agent> {
  const hired = await Agent.start(site, "Tester", folder);
  agents.push(hired);
  return hired;
}

function openFolders(...names: string[]): void {
  site.write("all.code-workspace", JSON.stringify({ folders: names.map((path) => ({ path })) }));
}

before(async () => {
  site.env.HOME = site.path("home");
  fs.mkdirSync(site.env.HOME);
  const held = `while [ -e '${site.path("hold")}' ]; do sleep 0.1; done`;
  const commands = ["uv --version", held, `PYTHONPATH=src '${onPath("pytest")}' -q`];
  site.write("verify.json", JSON.stringify({ timeoutMs: 600_000, profiles: { python: { markers: ["pyproject.toml"], commands } } }));
  site.write(
    "shop/tests/test_catalog.py",
    'import pytest\n\nfrom shop.catalog import Catalog\n\n\ndef test_unknown_isbn():\n    with pytest.raises(KeyError):\n        Catalog([]).find("0")\n',
  );
  fs.cpSync(site.path("shop"), site.path("store"), { recursive: true });
  openFolders("shop");
  address = await site.serve({}, "--disable-workspace-trust");
  code = await Workbench.launch({ viewport: { width: 1400, height: 850 }, permissions: ["clipboard-read", "clipboard-write"] });
});

after(async () => {
  await Promise.allSettled([code?.close(), ...agents.map((hired) => hired.close())]);
  await site.close();
});

step("a missing checker shows after its notice is closed, until the row's remedy installs it", async () => {
  await code.openWorkspace(address, site.path("all.code-workspace"));
  await code.notice("shadowlens needs pyright").waitFor();
  await code.run("Notifications: Clear All Notifications");
  await code.status("cannot check").click();
  await code.icon("Cannot check shop", "circle-slash").waitFor();
  await code.row("no agent is connected").waitFor();
  await code.picture("no-checker");
  await code.row("Install the checkers").click();
  await code.welcome("The checkers are installed").waitFor();
  await gone(code.status("cannot check"));
  await code.picture("empty");
});

step("the link replaces nothing, leads outside the extension's directory, and names the PATH that lacks it", async () => {
  site.write("home/.local/bin/shadowlens", "mine");
  await code.welcomeButton("Put shadowlens on PATH").click();
  await code.notice("exists already").waitFor();
  assert.equal(fs.readFileSync(link, "utf8"), "mine");

  fs.rmSync(link);
  await code.welcomeButton("Put shadowlens on PATH").click();
  await code.notice("is not on PATH").waitFor();
  await code.welcome("which is not on PATH").waitFor();
  assert.match(execFileSync(link, ["--version"], { encoding: "utf8" }), /^shadowlens /);
  assert.ok(!fs.realpathSync(link).startsWith(site.path("extensions")));
  await code.picture("not-on-path");
  await code.run("Notifications: Clear All Notifications");
});

step("connecting an agent runs init, and says what is left to confirm", async () => {
  await code.welcomeButton("Connect an Agent").click();
  await code.choice("Claude Code").click();
  await code.choice("In this project").click();
  await code.dialog("approve the shadowlens server").waitFor();
  await code.picture("connected");
  await code.dialog("is not on PATH").getByRole("button", { name: "OK" }).click();
  await code.welcome("An agent is connected").waitFor();
  assert.match(fs.readFileSync(site.path("shop/.claude/settings.json"), "utf8"), /shadowlens hook/);
});

step("the project is trusted only after a yes", async () => {
  const trusted = () => execFileSync(link, ["trust", "--list"], { env: site.env, encoding: "utf8" }).trim();
  await code.welcomeButton("Trust This Project").click();
  await code.dialog("with their plugins").waitFor();
  await code.picture("trust");
  await code.dialog("with their plugins").getByRole("button", { name: "Cancel" }).click();
  assert.equal(trusted(), "");
  await code.welcomeButton("Trust This Project").click();
  await code.dialog("with their plugins").getByRole("button", { name: "Trust" }).click();
  await code.welcome("The project is trusted").waitFor();
  assert.equal(trusted(), site.path("shop"));
});

step("the walkthrough ticks what is done, and proposes a sample patch", async () => {
  const done = (id: string) => code.find(`.getting-started-step [data-done-step-id$="#${id}"].complete`);
  await code.run("Shadowlens: Get Started");
  for (const id of ["tools", "agent", "trust"]) await done(id).waitFor();
  assert.equal(await done("path").count(), 0);
  // The walkthrough may be drawn again as it opens, and then folds the step.
  await eventually(async () => {
    await code.find(".getting-started-step", "Try a sample patch").click({ timeout: 5000 });
    await code.find(".getting-started-step .monaco-button", "Try a Sample Patch").click({ timeout: 5000 });
  });
  await code.icon("by sample", "error").waitFor();
  await done("sample").waitFor();
  await code.picture("walkthrough");
  await code.run("View: Close All Editors");
  await code.press("by sample", "Dismiss Patch");
  await code.welcome("Nothing to report").waitFor();
});

step("a spoilt pyproject.toml shows for as long as it is spoilt", async () => {
  site.replace("shop/pyproject.toml", "[project]", "[project");
  await code.status("cannot check").waitFor();
  await code.row("Open the file").click();
  await code.tab("pyproject.toml").waitFor();
  await code.picture("spoilt");
  site.replace("shop/pyproject.toml", "[project", "[project]");
  await gone(code.row("Cannot check"));
});

step("a turn lists and marks what its edits have broken, after its stop too", async () => {
  const claude = new HookedAgent(site, "shop", "first");
  await claude.prompt();
  await claude.edit("src/shop/catalog.py", "-> Book:", "-> Book | None:");
  await code.row(/2 new errors.*turn in shop by Claude Code/).waitFor();
  await claude.edit("src/shop/invoice.py", "-{serial:04}\"", '-{serial:04}"  # type: ignore');
  claude.move("tests/test_catalog.py", "tests/test_books.py");
  await claude.stop();
  await code.row("type: ignore").waitFor();
  await code.row("test_books.py").waitFor();
  await code.status("2 errors").waitFor();
  await code.row('"price" is not a known attribute').click();
  await code.hover(code.find(".squiggly-error"), '"price" is not a known attribute');
  await code.picture("turn");
});

step("a turn's file opens as a diff against its start, and its list is copied for the agent", async () => {
  await code.row(/^catalog.py/).click();
  await code.tab("catalog.py (modified: turn in shop by Claude Code)").waitFor();
  await code.find(".editor.modified .view-line", /Book\s\|\sNone/).waitFor();
  await code.find(".monaco-diff-editor .view-line", /->\sBook:/).waitFor();
  await code.press("turn in shop", "Copy Turn for the Agent");
  await code.notice("copied").waitFor();
  assert.match(await code.page.evaluate(() => navigator.clipboard.readText()), /orders\.py.*"price"/);
  await code.picture("turn-diff");
});

step("a turn follows the person's mending, and is dismissed", async () => {
  site.replace(catalog, "-> Book | None:", "-> Book:");
  await gone(code.row('"price" is not a known attribute'));
  await code.status("1 suppression").waitFor();
  await code.icon("turn in shop", "warning").waitFor();
  await code.picture("suppression");
  await code.press("turn in shop", "Dismiss Turn");
  await code.welcome("Nothing to report").waitFor();
  await code.run("View: Close All Editors");
});

step("a verdict is renewed when a caller is saved, and when it is mended", async () => {
  agent = await hire("shop");
  await agent.propose(removeAdd, "apply_patch");
  await code.icon("no new problems", "pass").waitFor();
  await code.picture("passed");
  site.replace(invoice, "    lines: list", '    order.add("1")\n    lines: list');
  await code.icon("1 new error", "error").waitFor();
  site.replace(invoice, '    order.add("1")\n', "");
  await code.icon("no new problems", "pass").waitFor();
});

step("a proposal and its preview survive typing with auto-save", async () => {
  await agent.propose(breaking, "revise_patch");
  await code.row("2 new errors").waitFor();
  await code.row(/^catalog.py/).click();
  await code.tab("patch in shop by Tester").dblclick();
  await code.openFile("catalog.py");
  await code.page.keyboard.press("ControlOrMeta+End");
  await code.page.keyboard.type("# remark");
  await eventually(() => assert.match(fs.readFileSync(site.path(catalog), "utf8"), /# remark/));
  await code.tab("patch in shop by Tester").click();
  await code.find(".editor.modified .view-line", /#\sremark/).waitFor();
  await code.row("2 new errors").waitFor();
  await code.picture("proposal");
});

step("a preview survives a reload, and an update of the extension renews the linked program", async () => {
  const updated = new Date(fs.statSync(link).mtimeMs + 500);
  const earlier = fs.statSync(link).ino;
  fs.utimesSync(site.packedBinary(), updated, updated);
  // The command stores the open tabs first, which the browser's own reload does not wait for.
  await Promise.all([code.page.waitForEvent("load"), code.run("Developer: Reload Window")]);
  await code.status("2 errors").waitFor();
  await code.tab("patch in shop by Tester").click();
  await code.find(".editor.modified .view-line", /Book\s\|\sNone/).waitFor();
  assert.notEqual(fs.statSync(link).ino, earlier);
});

step("a proposal that no longer fits says so", async () => {
  site.replace(catalog, "self._by_isbn[isbn]", "self._by_isbn[isbn.strip()]");
  await code.row(/Ended.*patch in shop by Tester/).waitFor();
  await gone(code.tab("patch in shop by Tester"));
  await code.picture("ended");
  await code.press("Ended", "Dismiss");
  await gone(code.row("Ended"));
  site.replace(catalog, "isbn.strip()", "isbn");
});

step("Verify Workspace finds the uv that was installed with the checkers", async () => {
  await code.run("Shadowlens: Verify Workspace");
  await code.icon("uv --version", "pass").waitFor();
  await code.icon("verify in shop", "pass").waitFor();
  await code.picture("verified");
});

step("the run of a replaced proposal is cancelled", async () => {
  await code.run("Notifications: Clear All Notifications");
  await agent.propose(removeAdd, "apply_patch");
  site.write("hold", "");
  await code.press("no new problems", "Verify Patch");
  await code.icon("while [", "loading").waitFor();
  await code.picture("running");
  await agent.propose(breaking, "revise_patch");
  await code.notice("no longer counts").waitFor();
  fs.rmSync(site.path("hold"));
  await code.status("2 errors").waitFor();
  assert.equal(await code.notice("passed").count(), 0);
});

step("a proposal whose tests fail has no tick, and the notice leads to the log", async () => {
  const loose = breaking.replace("-> Book | None:", "-> Book:  # lenient").replace(".get(isbn)", '.get(isbn, Book("", "", Decimal()))');
  await agent.propose(loose, "apply_patch");
  await code.press("no new problems", "Verify Patch");
  await code.row("test_unknown_isbn").waitFor();
  await code.icon("patch in shop", "error").waitFor();
  await code.status().locator(".codicon-error").waitFor();
  await code.picture("tests-fail");
  await code.notice(/show log/i).getByRole("button", { name: /show log/i }).click();
  await code.tab(".log").waitFor();
});

step("with two folders the worst state shows, and rows, picks and tabs name the folder", async () => {
  openFolders("shop", "store");
  await agent.propose(breaking, "revise_patch");
  const other = await hire("store");
  await other.propose(newFilePatch("src/shop/catalog_notes.py", '"""Notes."""'), "apply_patch");
  await code.icon("patch in store by Tester", "pass").waitFor();
  await code.icon("patch in shop by Tester", "error").waitFor();
  await code.status("2 errors").waitFor();
  await code.run("Shadowlens: Preview Patch");
  await code.choice("patch in shop by Tester").waitFor();
  await code.picture("two-folders");
  await code.choice("patch in store by Tester").click();
  await code.tab("patch in store by Tester").waitFor();
  await code.run("Shadowlens: Verify Patch");
  await code.notice(/Tester.*store|store.*Tester/).waitFor();
});

step("a rename shows its old name, files of one name differ, and advice is not an error", async () => {
  const rename = "diff --git a/src/shop/invoice.py b/src/shop/bill.py\nrename from src/shop/invoice.py\nrename to src/shop/bill.py\n";
  const packages = ["api", "web"].map((name) => newFilePatch(`src/shop/${name}/__init__.py`, '"""A package."""')).join("");
  site.write("shop/README.md", "Run `python -m shop.invoice`.\n");
  await agent.propose(packages + rename, "apply_patch");
  for (const text of ["renamed from invoice.py", "api/__init__.py", "web/__init__.py"]) await code.row(text).waitFor();
  await code.icon("shop.invoice", "lightbulb").waitFor();
  await code.picture("rename");
});
