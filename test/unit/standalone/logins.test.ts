// The settings for logins, and the server's side of SCRAM.
import { describe, expect, test } from 'vitest'
import { derive, SCRAMS, type Scram } from '../../../plugins/standalone/security/credentials.ts'
import { type Step, scramStep, type Turn } from '../../../plugins/standalone/security/mechanisms.ts'
import { SECURITY_SETTINGS, securityOf } from '../../../plugins/standalone/security/settings.ts'
import { parseSettings, type SettingTexts } from '../../../runtime/settings.ts'

const configOf = (texts: SettingTexts) => parseSettings(SECURITY_SETTINGS, texts)
const EVERYWHERE = { 'gateway.host': '0.0.0.0' }

describe('settings', () => {
  test('on loopback, nothing is asked for', () => {
    expect(securityOf(configOf({}))).toMatchObject({ needsLogin: false, checksAcls: false })
  })

  test('beyond loopback, a worker needs users or leave to do without', () => {
    expect(() => securityOf(configOf(EVERYWHERE))).toThrow(
      /standalone\.users.*standalone\.allow\.unauthenticated=true/,
    )
    const open = configOf({ ...EVERYWHERE, 'standalone.allow.unauthenticated': 'true' })
    expect(securityOf(open).isExposed).toBe(true)
    const closed = configOf({ ...EVERYWHERE, 'standalone.users': 'ann:first-secret' })
    expect(securityOf(closed)).toMatchObject({ needsLogin: true, users: ['ann'], isExposed: false })
    expect(securityOf(configOf(EVERYWHERE), false).isExposed).toBe(false)
  })

  test('stray spaces and separators do not matter', () => {
    const config = configOf({
      'standalone.users': ' ann : first-secret , Bob:with:colon ,',
      'super.users': ' user: ann ; User:CN=b,O=c;',
    })
    expect(config['standalone.users']).toEqual([
      { name: 'ann', secret: 'first-secret' },
      { name: 'Bob', secret: 'with:colon' },
    ])
    expect(config['super.users']).toEqual(['User:ann', 'User:CN=b,O=c'])
  })

  test.each([
    'hunter22',
    'ann:',
    ',',
    'ann:hunter22,ann:x',
    'ann:hunter22\nbob:x',
    'ann:hunter22,rest',
  ])('the users %j are refused, and not quoted', (users) => {
    expect(() => configOf({ 'standalone.users': users })).toThrow(
      /^(?!.*hunter).*standalone\.users/s,
    )
  })

  test.each(['ann', 'User:ann,User:bob', ';'])('the super users %j are refused', (users) => {
    expect(() => configOf({ 'super.users': users })).toThrow(/User:ann;User:bob/)
  })
})

describe('the exchange in RFC 7677', () => {
  const scram = SCRAMS[0] as Scram
  const SALT = 'W22ZaJ0SNY7soEsUEjb6gQ=='
  const [OWN, THEIRS] = ['%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0', 'rOprNGfwEbeRWgbNEkqO']
  const GREETING = `n,,n=user,r=${THEIRS}`
  const RESPONSE = `c=biws,r=${THEIRS}${OWN},p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=`
  const credential = derive(
    { scram, salt: Buffer.from(SALT, 'base64'), iterations: 4096 },
    'pencil',
  )
  const begin = (nonce = OWN): Step => scramStep(scram, { credential: () => credential }, nonce)

  async function finish(response: string, nonce?: string): Promise<Turn> {
    const turn = await begin(nonce)(GREETING)
    if (turn === undefined || 'user' in turn) throw new Error('There was no challenge')
    return turn.next(response)
  }

  test('is answered as there', async () => {
    expect((await begin()(GREETING))?.reply).toBe(`r=${THEIRS}${OWN},s=${SALT},i=4096`)
    const reply = 'v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4='
    expect(await finish(RESPONSE)).toEqual({ reply, user: 'user' })
  })

  test('cannot be played again', async () => {
    expect(await finish(RESPONSE, 'another')).toBeUndefined()
  })

  test.each([
    ['p=d', 'p=e'],
    ['AndVQ=', ''],
    ['biws', 'eSws'],
    [',p=', ',q='],
  ])('fails if %s becomes "%s"', async (right, wrong) => {
    expect(await finish(RESPONSE.replace(right, wrong))).toBeUndefined()
  })

  test.each([
    '',
    'y,,n=user,r=x',
    'n,a=root,n=user,r=x',
    'n,,n=u=ser,r=x',
    'n,,n=\0,r=x',
    'n,,n=user',
  ])('cannot begin with %j', async (greeting) => expect(await begin()(greeting)).toBeUndefined())
})
