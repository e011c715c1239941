import { kernel } from 'millrace';

export const increment = kernel(import.meta.url, (value: number) => value + 1);
