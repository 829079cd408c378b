// Tests that share one window and run in order, since loading the workbench takes longer than any of them.
import assert from "node:assert/strict";
import { it } from "node:test";
import type { Site } from "./site";
import type { Workbench } from "./workbench";

/** Each step starts from what the one before has left. So after a failure, the rest fail at once and do not wait in vain. */
export function story(site: Site, window: () => Workbench): (name: string, body: () => Promise<void>) => void {
  let failed = false;
  return (name, body) =>
    void it(name, async () => {
      assert.ok(!failed, "an earlier test failed");
      try {
        await body();
      } catch (error) {
        failed = true;
        await window().page.screenshot({ path: "out/failure.png" });
        console.error(`out/failure.png shows the window. The extension's output:\n${site.output()}`);
        throw error;
      }
    });
}
