# Passports and their grants.
# Model-written from spec/language.md.
format: 1
source: |
  pack test.v1 {
    capability test.act
    context { n: int }
    limits { cap: money = 10, tiers: map<{ top: int }>?, names: list<string> = [] }
    rule capped: n <= limits.cap else test.no "No"
  }
  pack strict.v1 extends test.v1 { limits { floor: int } }
defaults: {n: 1}

cases:
  - name: the owner is required
    cites: [PASSPORT-1]
    source: |
      passport agent { assurance L2 grant test.act via test.v1 {} }
    error: no `owner`

  - name: the assurance is required
    cites: [PASSPORT-1]
    source: |
      passport agent { owner user "ann" grant test.act via test.v1 {} }
    error: no `assurance`

  - name: a passport is active and has no region unless it says so
    cites: [PASSPORT-1]
    source: |
      pack none.v1 extends test.v1 { rule r: passport.regions is empty else test.no "No" }
      passport agent { owner org "acme" assurance L2 grant test.act via none.v1 {} }
    at: 2999-01-01T00:00:00Z
    expect: allow

  - name: every attribute
    cites: [PASSPORT-1, PASSPORT-2]
    source: |
      passport agent {
        owner org "acme" assurance L2
        id "agent-7" kind instance status active regions ["NO", "US-CA"] version "2.1.0"
        template "0b0e4f7e-1d1c-4c57-9a55-0c7d5e2f7a10" did "did:web:example.com"
        parent "0b0e4f7e-1d1c-4c57-9a55-0c7d5e2f7a10" never_expires false
        created "2025-01-01T00:00:00Z" updated "2025-02-01T00:00:00Z"
        expires "2030-01-01T00:00:00Z" metadata { team: "ops" } limits { other: { x: 1 } }
        grant test.act via test.v1 {}
      }
    expect: allow

  - name: an unknown attribute is an error
    cites: [PASSPORT-2]
    source: |
      passport agent {
        owner org "acme" assurance L2
        expiry "2020-01-01T00:00:00Z"
        grant test.act via test.v1 {}
      }
    error: a passport has no `expiry`

  - name: a repeated attribute is an error
    cites: [PASSPORT-2]
    source: |
      passport agent {
        owner org "acme" assurance L2
        status revoked status active
        grant test.act via test.v1 {}
      }
    error: duplicate attribute

  - name: an unknown status is an error
    cites: [PASSPORT-2]
    source: |
      passport agent { owner org "acme" assurance L2 status paused grant test.act via test.v1 {} }
    error: "`status` must be one of"

  - name: an unknown assurance is an error
    cites: [PASSPORT-2]
    source: |
      passport agent { owner org "acme" assurance L4 grant test.act via test.v1 {} }
    error: "`assurance_level` must be one of"

  - name: an owner is an org or a user
    cites: [PASSPORT-2]
    source: |
      passport agent { owner team "ops" assurance L2 grant test.act via test.v1 {} }
    error: "`owner_type` must be one of"

  - name: a region is in capitals
    cites: [PASSPORT-2]
    source: |
      passport agent { owner org "acme" assurance L2 regions ["us"] grant test.act via test.v1 {} }
    error: regions[0]

  - name: a time needs its zone
    cites: [PASSPORT-3]
    source: |
      passport agent {
        owner org "acme" assurance L2
        expires "2030-01-01T00:00:00"
        grant test.act via test.v1 {}
      }
    error: "`expires_at` must be"

  - name: a time must exist
    cites: [PASSPORT-3]
    source: |
      passport agent {
        owner org "acme" assurance L2
        expires "2030-02-30T00:00:00Z"
        grant test.act via test.v1 {}
      }
    error: "`expires_at` must be"

  - name: a capability is granted once
    cites: [GRANT-1]
    source: |
      passport agent {
        owner org "acme" assurance L2
        grant test.act via test.v1 {} grant test.act via test.v1 {}
      }
    error: duplicate grant

  - name: params are not limits
    cites: [GRANT-1]
    source: |
      passport agent {
        owner org "acme" assurance L2
        grant test.act via test.v1 with { cap: 99 } {}
      }
    steps:
      - {context: {n: 10}, expect: allow}
      - {context: {n: 11}, expect: deny test.no}

  - name: the pack must be for the capability
    cites: [GRANT-2]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.other via test.v1 {} }
    error: is not a pack for `test.other`

  - name: without via, the standard pack checks the grant
    cites: [GRANT-2, GRANT-3]
    source: |
      passport agent {
        owner org "acme" assurance L2
        grant payments.charge { currency_limits = {}, allowed_merchant_id = ["a"] }
      }
    error: unknown limit `allowed_merchant_id`

  - name: without via, the standard pack decides
    cites: [GRANT-2]
    source: |
      passport agent {
        owner org "acme" assurance L2
        grant payments.charge { currency_limits = {} }
      }
    context:
      amount: 1
      currency: USD
      merchant_id: a
      region: US
      items: [{sku: a, qty: 1, price: 1}]
      idempotency_key: key-0001
    expect: deny oap.currency_unsupported

  - name: an unknown limit is an error
    cites: [GRANT-3]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 { ceiling = 1 } }
    error: unknown limit `ceiling`

  - name: an unknown key inside a limit is an error
    cites: [GRANT-3, TYPE-3]
    source: |
      passport agent {
        owner org "acme" assurance L2
        grant test.act via test.v1 { tiers = { a: { top: 1, low: 0 } } }
      }
    error: unknown limit `tiers.a.low`

  - name: a limit of the wrong type is an error
    cites: [GRANT-3]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 { names = "ann" } }
    error: "`names` must be a list"

  - name: a missing limit is an error
    cites: [GRANT-3]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via strict.v1 {  } }
    error: the limit `floor` is missing

  - name: a missing key inside a limit is an error
    cites: [GRANT-3]
    source: |
      passport agent {
        owner org "acme" assurance L2
        grant test.act via test.v1 { tiers = { a: {} } }
      }
    error: the limit `tiers.a.top` is missing

  - name: the limits attribute may hold a missing limit
    cites: [GRANT-3]
    source: |
      passport agent {
        owner org "acme" assurance L2
        limits { "test.act": { floor: 1 } }
        grant test.act via strict.v1 {}
      }
    expect: allow

  - name: a limit twice in a grant is an error
    cites: [VALUE-5]
    source: |
      passport agent {
        owner org "acme" assurance L2
        grant test.act via test.v1 { cap = 1, cap = 2 }
      }
    error: duplicate key `cap`

  - name: a limit that is left out takes its default
    cites: [GRANT-4]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {  } }
    steps:
      - {context: {n: 10}, expect: allow}
      - {context: {n: 11}, expect: deny test.no}

  - name: a limit of zero is not left out
    cites: [GRANT-4]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 { cap = 0 } }
    steps:
      - {context: {n: 0}, expect: allow}
      - {context: {n: 1}, expect: deny test.no}

  - name: money may be minor units
    cites: [GRANT-5]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 { cap = 500 } }
    steps:
      - {context: {n: 500}, expect: allow}
      - {context: {n: 501}, expect: deny test.no}

  - name: money may be an amount
    cites: [GRANT-5]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 { cap = 5.00 EUR } }
    steps:
      - {context: {n: 500}, expect: allow}
      - {context: {n: 501}, expect: deny test.no}

  - name: money is not compared with a point and no currency
    cites: [GRANT-5]
    source: |
      pack cap.v1 { capability test.act context { m: money } rule r: m > 5.00 else test.no "No" }
      passport agent { owner org "acme" assurance L2 grant test.act via cap.v1 {} }
    error: no currency

  - name: money with a point and no currency is an error
    cites: [GRANT-5]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 { cap = 500.00 } }
    error: no currency
