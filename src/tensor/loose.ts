const loose = new WeakSet<ArrayBufferLike>();

/**
 * Says that an array's buffer was made for the records that are being read, and that no cache holds
 * it. A task that does nothing but read them then hands it over, and does not copy it.
 */
export function markLoose<View extends ArrayBufferView>(view: View): View {
  loose.add(view.buffer);
  return view;
}

export const isLoose = (buffer: ArrayBufferLike): boolean => loose.has(buffer);
