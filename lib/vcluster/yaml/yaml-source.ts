import type { Node } from "yaml";
import { UnreadableFile, YamlStream, readText } from "../../core/yaml-stream";

export { UnreadableFile, isEmpty, quote } from "../../core/yaml-stream";

const MAX_BYTES = 1024 * 1024;

/** The syntax tree of a file with one YAML document. */
export class YamlSource extends YamlStream {
  public readonly root: Node | null;

  constructor(name: string) {
    super(name, readText(name, MAX_BYTES, "is over 1 MB, which is more than Helm can store."));
    const [document, second] = this.documents;
    if (second) {
      throw new UnreadableFile(
        `${this.place(second.range[0])}: a second document starts here. Merge the two into one.`,
      );
    }
    this.root = document?.contents ?? null;
  }
}
