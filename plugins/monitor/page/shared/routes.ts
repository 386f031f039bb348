// The page's own addresses, which live after the `#`.
import { useEffect, useState } from 'preact/hooks'

export function topicHref(name: string): string {
  return `#/topics/${encodeURIComponent(name)}`
}

/** The parts of the address, such as `['topics', 'orders']`. */
export function useRoute(): string[] {
  const [hash, setHash] = useState(location.hash)
  useEffect(() => {
    const follow = (): void => setHash(location.hash)
    follow()
    window.addEventListener('hashchange', follow)
    return () => window.removeEventListener('hashchange', follow)
  }, [])
  return hash.split('/').slice(1).filter(Boolean).map(decoded)
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part)
  } catch {
    return part
  }
}
