// VS Code's window in Chromium, driven as a person would drive it.
import assert from "node:assert/strict";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { eventually, onPath, patience } from "./site";

const browserFlags = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

type Text = string | RegExp;

export class Workbench {
  private constructor(
    private readonly browser: Browser,
    readonly page: Page,
  ) {}

  static async launch(options: BrowserContextOptions): Promise<Workbench> {
    const executablePath = process.env.CHROMIUM || onPath("chromium", "chromium-browser");
    const browser = await chromium.launch({ executablePath, args: browserFlags });
    const page = await browser.newPage(options);
    page.setDefaultTimeout(patience);
    return new Workbench(browser, page);
  }

  close(): Promise<void> {
    return this.browser.close();
  }

  openFolder(address: string, folder: string): Promise<void> {
    return this.open(`${address}/?folder=${encodeURIComponent(folder)}`);
  }

  openWorkspace(address: string, file: string): Promise<void> {
    return this.open(`${address}/?workspace=${encodeURIComponent(file)}`);
  }

  private async open(url: string): Promise<void> {
    await this.page.goto(url);
    await this.page.locator(".explorer-folders-view .monaco-list-row").first().waitFor();
  }

  find(selector: string, hasText?: Text): Locator {
    return this.page.locator(selector, { hasText }).filter({ visible: true }).first();
  }

  lens(text: Text): Locator {
    return this.find(".codelens-decoration > *", text);
  }

  /** A lens is a link only once it works: VS Code first draws what it remembers of a file's lenses. */
  clickLens(title: string): Promise<void> {
    return this.find(".codelens-decoration > a", title).click();
  }

  line(text: Text): Locator {
    return this.find(".editor-group-container.active .view-line", text);
  }

  row(text: Text): Locator {
    return this.find(".sidebar .customview-tree .monaco-list-row", text);
  }

  /** The icon of a row, if it is the one that is named. */
  icon(row: Text, name: string): Locator {
    return this.row(row).locator(`.custom-view-tree-node-item-icon.codicon-${name}`);
  }

  /** What the view shows while it has no rows. */
  welcome(text: Text): Locator {
    return this.find(".sidebar .welcome-view-content", text);
  }

  welcomeButton(title: string): Locator {
    return this.find(".sidebar .welcome-view-content .monaco-button", title);
  }

  dialog(text: Text): Locator {
    return this.find(".monaco-dialog-box", text);
  }

  /** With PICTURES set to a directory, saves the window there in both themes, for a person to look at. */
  async picture(name: string): Promise<void> {
    if (!process.env.PICTURES) return;
    for (const [colorScheme, theme] of [["dark", "vs-dark"], ["light", "vs"]] as const) {
      await this.page.emulateMedia({ colorScheme });
      await this.find(`.monaco-workbench.${theme}`).waitFor();
      await this.page.screenshot({ path: `${process.env.PICTURES}/${name}-${colorScheme}.png` });
    }
  }

  problem(text: Text): Locator {
    return this.find(".markers-panel .monaco-list-row", text);
  }

  notice(text: Text): Locator {
    return this.find(".notifications-toasts .notification-list-item", text);
  }

  tab(text: Text): Locator {
    return this.find(".tab", text);
  }

  status(text?: Text): Locator {
    return this.find('.statusbar-item[id="shadowlens.shadowlens.status"]', text);
  }

  choice(text: Text): Locator {
    return this.find(".quick-input-list .monaco-list-row", text);
  }

  /** Runs a command of the palette. */
  run(title: string): Promise<void> {
    return this.quickOpen(`>${title}`, title);
  }

  async openFile(name: string): Promise<void> {
    await this.quickOpen(name, name);
    await this.find(`.editor-group-container.active .monaco-editor[data-uri^="vscode-remote"][data-uri$="/${name}"]`).waitFor();
  }

  /** Starts over if it has to: the box closes when something else takes the focus, and lists only the commands known as it opened. */
  private quickOpen(query: string, label: string): Promise<void> {
    const attempt = { timeout: 5000 };
    return eventually(async () => {
      if (await this.find(".quick-input-box").isVisible()) await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(query, attempt);
      await this.page.locator(".quick-input-list .label-name").getByText(label, { exact: true }).first().click(attempt);
    });
  }

  /** Clicks a button that a row shows under the pointer. */
  async press(row: Text, button: string): Promise<void> {
    await eventually(async () => {
      await this.row(row).hover();
      await this.row(row).getByRole("button", { name: button }).click({ timeout: 5000 });
    });
  }

  /** Points at something until its hover shows the text. */
  hover(target: Locator, text: Text): Promise<Locator> {
    return eventually(async () => {
      const box = await target.boundingBox();
      assert.ok(box);
      await this.page.mouse.move(0, 0);
      await this.page.mouse.move(box.x + box.width / 2, box.y + box.height / 2, { steps: 3 });
      const hover = this.find(".monaco-hover", text);
      await hover.waitFor({ timeout: 5000 });
      return hover;
    });
  }
}

export function gone(locator: Locator): Promise<void> {
  return locator.waitFor({ state: "hidden" });
}
