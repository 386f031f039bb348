// Serves the dashboard's files. They hold no data, so they need no login: the page asks for one.
import { readFile } from 'node:fs/promises'
import type { FastifyReply } from 'fastify'
import { provider } from '../../../runtime/plugin.ts'
import { Http } from '../../../runtime/services.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'

const TYPE_OF_FILE = {
  'index.html': 'text/html',
  'main.js': 'text/javascript',
  'main.css': 'text/css',
  'icon.svg': 'image/svg+xml',
  'licenses.txt': 'text/plain',
} as const
type File = keyof typeof TYPE_OF_FILE

/** Even if a record's text became markup, it could run nothing and reach nobody. */
const POLICY = [
  ...['default-src', 'base-uri', 'form-action', 'frame-ancestors'].map((rule) => `${rule} 'none'`),
  ...['script-src', 'style-src', 'img-src', 'connect-src'].map((rule) => `${rule} 'self'`),
  "require-trusted-types-for 'script'",
].join('; ')

async function send(reply: FastifyReply, file: File): Promise<FastifyReply> {
  const content = await readFile(new URL(`static/${file}`, import.meta.url)).catch((cause) => {
    throw new IcebridgeError('missing', 'The dashboard is not built. Run npm run build.', { cause })
  })
  return reply
    .type(`${TYPE_OF_FILE[file]}; charset=utf-8`)
    .header('content-security-policy', POLICY)
    .header('referrer-policy', 'same-origin')
    .header('cache-control', 'no-cache')
    .send(content)
}

export const UI_PROVIDER = provider({
  name: 'monitor-ui',
  config: {},
  needs: { http: Http },
  provides: {},
  async start({ services: { http } }) {
    const options = { config: { holdsNoData: true } }
    // Every address is relative to ui/, so that the page also works under a proxy's prefix.
    http.get('/ui', options, ({ url }, reply) =>
      url.split('?')[0]?.endsWith('/') ? send(reply, 'index.html') : reply.redirect('ui/'),
    )
    for (const file of Object.keys(TYPE_OF_FILE) as File[]) {
      http.get(`/ui/${file}`, options, (_request, reply) => send(reply, file))
    }
    return {}
  },
})
