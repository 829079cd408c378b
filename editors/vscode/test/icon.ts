// Makes media/icon.png from media/icon.svg, since an extension's icon may not be an SVG.
import fs from "node:fs";
import { Workbench } from "./workbench";

const browser = await Workbench.launch({});
try {
  await browser.page.setContent(fs.readFileSync("media/icon.svg", "utf8"));
  await browser.page.locator("svg").screenshot({ path: "media/icon.png", omitBackground: true });
} finally {
  await browser.close();
}
