// Node takes about half a millisecond to load any module, on every thread, and every pipeline needs
// hundreds. So those move into dist/src/core.js, and each leaves in its place a file that exports the
// same from there: every path still leads to the one copy of its module. The rest stay as they are.
import { dirname, posix, relative, resolve, sep } from 'node:path';
import { build, type Plugin } from 'rolldown';
import { Visitor } from 'rolldown/utils';

const FOLDER = resolve('dist/src');
/** The core is these and all that they import, other than on first use. */
const ROOTS = ['index.js', 'engine/worker/index.js'];

const nameOf = (path: string): string => relative(FOLDER, path).replaceAll(sep, posix.sep);

const keepPlaces: Plugin = {
  name: 'keep-places',

  resolveId(specifier, importer, { kind }) {
    if (importer === undefined) return null;
    if (!specifier.startsWith('.')) return { id: specifier, external: true };
    if (kind !== 'dynamic-import') return null;
    return { id: `./${nameOf(resolve(dirname(importer), specifier))}`, external: true };
  },

  transform(code, id) {
    if (!id.startsWith(FOLDER)) return null;
    const fileName = nameOf(id);
    if (!ROOTS.includes(fileName)) this.emitFile({ type: 'chunk', id, fileName });
    // Kernels, threads and binary files are found from `import.meta.url`.
    const ownMeta = `({ url: new URL(${JSON.stringify(fileName)}, import.meta.url).href })`;
    const uses: { start: number; end: number }[] = [];
    new Visitor({
      MetaProperty: (node) => node.meta.name === 'import' && uses.push(node),
    }).visit(this.parse(code));
    return uses.reduceRight(
      (text, { start, end }) => text.slice(0, start) + ownMeta + text.slice(end),
      code,
    );
  },
};

await build({
  cwd: FOLDER,
  input: Object.fromEntries(ROOTS.map((name) => [name, resolve(FOLDER, name)])),
  platform: 'node',
  plugins: [keepPlaces],
  preserveEntrySignatures: 'strict',
  treeshake: false,
  output: {
    dir: FOLDER,
    entryFileNames: '[name]',
    chunkFileNames: '[name].js',
    codeSplitting: { groups: [{ name: 'core' }] },
    keepNames: true,
    minify: false,
    minifyInternalExports: false,
  },
});
