// Names and messages come from agents and tools. These keep them text in the places where VS Code reads markup.

export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim();
}

/** For quick picks, which draw $(name) as an icon. */
export function plainLabel(text: string): string {
  return oneLine(text).replace(/\$\([\w-]+(~\w+)?\)/g, "\\$&");
}

/** For notifications, where a click on [text](command:id) would run that command. */
export function plainNotice(text: string): string {
  return oneLine(text).replaceAll("](", "] (");
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Breaks text into lines of at most that width, between words where it can. */
export function wrap(text: string, width: number): string[] {
  return oneLine(text).match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S{${width}}`, "gu")) ?? [];
}

export function reason(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
