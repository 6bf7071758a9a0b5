/** Where a conversation outlives its run. Messages are plain JSON. */
export interface Memory {
  /** `fingerprint` stands for the model, instructions and tools that the messages were made with. */
  load: () => { fingerprint: string; messages: unknown[] } | undefined;
  replace: (fingerprint: string, messages: readonly unknown[]) => void;
  /** Adds to what `replace` began. */
  append: (message: unknown) => void;
}
