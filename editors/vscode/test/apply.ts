// Apply, Undo and Revert of a patch with every kind of change: with the default settings, which save by themselves, and without auto-save.
import assert from "node:assert/strict";
import fs from "node:fs";
import { type Agent, newFilePatch } from "./agent";
import { eventually, type Site } from "./site";
import { gone, type Workbench } from "./workbench";

type Tree = Record<string, string>;

const start: Tree = { "list.txt": "one\ntwo\nthree\n", "old.txt": "red\ngreen\nblue\n", "gone.txt": "bye\r\n" };
const patched: Tree = { "list.txt": "one\ntwo\nfour\n", "new.txt": "red\ngreen\nblack\n", "made.txt": "five\n" };
const patch =
  "diff --git a/list.txt b/list.txt\n--- a/list.txt\n+++ b/list.txt\n@@ -2,2 +2,2 @@\n two\n-three\n+four\n" +
  "diff --git a/old.txt b/new.txt\nrename from old.txt\nrename to new.txt\n--- a/old.txt\n+++ b/new.txt\n@@ -2,2 +2,2 @@\n green\n-blue\n+black\n" +
  "diff --git a/gone.txt b/gone.txt\ndeleted file mode 100644\n--- a/gone.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-bye\r\n" +
  `diff --git a/made.txt b/made.txt\nnew file mode 100644\n${newFilePatch("made.txt", "five")}`;

/** The steps work in the folder desk. `enter` opens it in the window, and starts an agent there. */
export function applySteps(site: Site, step: (name: string, body: () => Promise<void>) => void, enter: () => Promise<[Workbench, Agent]>): void {
  let code: Workbench;
  let agent: Agent;

  function diskHas(wanted: Tree): Promise<void> {
    return eventually(() => {
      const names = fs.readdirSync(site.path("desk")).filter((name) => name.endsWith(".txt"));
      assert.deepEqual(Object.fromEntries(names.map((name) => [name, fs.readFileSync(site.path("desk", name), "utf8")])), wanted);
    });
  }

  async function apply(): Promise<void> {
    await code.run("Notifications: Clear All Notifications");
    await agent.propose(patch, "apply_patch");
    await code.press("nothing was checked", "Apply Patch");
    await code.notice("Applied the patch by Tester").waitFor();
  }

  async function typeAbove(line: string, text: string): Promise<void> {
    await code.line(line).click();
    await code.page.keyboard.press("Home");
    await code.page.keyboard.type(`${text}\n`);
  }

  async function undoAll(): Promise<void> {
    await code.line("four").click();
    await code.page.keyboard.press("ControlOrMeta+z");
  }

  step("apply saves the whole patch, and the notice reverts it around later work", async () => {
    for (const [name, text] of Object.entries(start)) site.write(`desk/${name}`, text);
    site.write("desk/pyproject.toml", "");
    [code, agent] = await enter();
    await code.openFile("list.txt");
    await code.status().click();
    await apply();
    await diskHas(patched);
    await code.picture("applied");
    await typeAbove("one", "mine");
    await diskHas({ ...patched, "list.txt": "mine\none\ntwo\nfour\n" });
    await code.run("Notifications: Show Notifications");
    await code.find(".notifications-center .monaco-button", "Revert").click();
    await diskHas({ ...start, "list.txt": "mine\none\ntwo\nthree\n" });
    await gone(code.row("Applied"));
    await code.run("Notifications: Clear All Notifications");
    await code.line("mine").click();
    await code.run("Delete Line");
    await diskHas(start);
  });

  step("with auto-save one undo restores everything, and the patch applies again", async () => {
    await apply();
    await diskHas(patched);
    await undoAll();
    await diskHas(start);
    await gone(code.row("Applied"));
    await apply();
    await diskHas(patched);
  });

  step("revert refuses whole while a created file holds work", async () => {
    await code.openFile("made.txt");
    await typeAbove("five", "mine");
    await code.run("Shadowlens: Revert Applied Patch");
    await code.notice("made.txt has been edited since the patch created it").waitFor();
    await diskHas({ ...patched, "made.txt": "mine\nfive\n" });
    await code.line("mine").click();
    await code.run("Delete Line");
    await diskHas(patched);
    await code.press("Applied", "Revert Applied Patch");
    await diskHas(start);
  });

  step("without auto-save, a renamed file with unsaved work is named, and keeps that work through a revert", async () => {
    await code.run("File: Toggle Auto Save");
    await code.openFile("old.txt");
    await typeAbove("red", "mine");
    await apply();
    await code.notice("Still to be saved, since agents read the disk: new.txt").waitFor();
    await diskHas({ ...patched, "new.txt": "red\ngreen\nblue\n" });
    await code.status("1 half-applied change").waitFor();
    await code.openFile("new.txt");
    await code.lens("not saved: new.txt").waitFor();
    await code.picture("half-saved");
    await code.clickLens("Revert");
    await code.notice("Reverted the patch").waitFor();
    await diskHas(start);
    await code.openFile("old.txt");
    for (const line of ["mine", "blue"]) await code.line(line).waitFor();
  });

  step("without auto-save, an undo is named until a revert has finished and saved it", async () => {
    await apply();
    await code.openFile("list.txt");
    await undoAll();
    await code.row(/not saved: list.txt/).waitFor();
    await code.picture("undone");
    await code.run("Shadowlens: Revert Applied Patch");
    await diskHas(start);
    await code.openFile("old.txt");
    await code.run("File: Save");
    await diskHas({ ...start, "old.txt": "mine\nred\ngreen\nblue\n" });
    await gone(code.row("not saved"));
  });
}
