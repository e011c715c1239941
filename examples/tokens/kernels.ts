import { encode, EndOfText } from 'gpt-tokenizer/encoding/r50k_base';
import { kernel } from 'millrace';

export const [END_OF_TEXT] = encode(EndOfText, { allowedSpecial: 'all' });

/** With no special token allowed and none refused, "<|endoftext|>" in a document is plain text. */
const AS_TEXT = { disallowedSpecial: new Set<string>() };

/** GPT-2's ids for a document's text, and the id that ends it. */
export const tokenize = kernel(import.meta.url, (document: { text?: unknown }) => {
  if (typeof document.text !== 'string') throw new Error('The document has no string in "text".');
  return Int32Array.from([...encode(document.text, AS_TEXT), END_OF_TEXT]);
});
