// Bundles the page into dist, beside the licences of the libraries that end up in it.
import { readdir, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { build } from 'esbuild'

const here = import.meta.dirname
const outdir = join(here, '../../../dist/plugins/monitor/ui/static')

const { metafile } = await build({
  absWorkingDir: here,
  entryPoints: ['main.tsx', 'index.html', 'icon.svg'],
  loader: { '.html': 'copy', '.svg': 'copy' },
  banner: { js: '/*! The licences of the bundled libraries are in licenses.txt. */' },
  target: 'es2023',
  format: 'esm',
  bundle: true,
  minify: true,
  metafile: true,
  logLevel: 'warning',
  outdir,
})

async function licenceOf(library) {
  const folder = join(here, library)
  const { name, version } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'))
  const file = (await readdir(folder)).find((each) => /^licen[cs]e/i.test(each))
  if (file === undefined) throw new Error(`${name} has no licence file, so it cannot be bundled.`)
  return `${name} ${version}\n\n${await readFile(join(folder, file), 'utf8')}`
}

const libraries = Object.keys(metafile.inputs).flatMap(
  (input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? [],
)
const licences = await Promise.all([...new Set(libraries)].map(licenceOf))
await writeFile(join(outdir, 'licenses.txt'), licences.join('\n\n'))
