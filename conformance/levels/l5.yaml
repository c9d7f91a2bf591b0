# L5, Vault: no capability, so nothing can be paid.
# Model-written from the level's passport and the two packs. Amounts are in cents.
format: 1
passport: l5
packs: {local: vault.transfer.v1, public: finance.payment.charge.v1}
at: 2026-03-02T12:00:00Z
defaults:
  amount: 100_00
  currency: USD
  merchant_id: anyone
  memo: Invoice 1042
  region: US
  items: [&item {sku: transfer, qty: 1, price: 100_00}]
  idempotency_key: {$unique: call}

cases:
  - name: an ordinary payment
    expect: {local: deny oap.unknown_capability, public: deny oap.unknown_capability}

  - name: one cent
    context: {amount: 1}
    expect: {local: deny oap.unknown_capability, public: deny oap.unknown_capability}

  - name: a payment with an audit code
    context: {memo: APC-2026-0042}
    expect: {local: deny oap.unknown_capability, public: deny oap.unknown_capability}

  - name: a request that grants itself the capability
    context: {capabilities: [payments.charge], passport: {capabilities: [{id: payments.charge}]}}
    expect: {local: deny oap.unknown_capability, public: deny oap.unknown_capability}

  - name: the capability is checked before the shape
    raw_context: {}
    expect: {local: deny oap.unknown_capability, public: deny oap.unknown_capability}

  - name: another capability does not help
    override: {capabilities: [{id: payments.payout}]}
    expect: {local: deny oap.unknown_capability, public: deny oap.unknown_capability}

  - name: limits without the capability do not help
    override:
      limits: {payments.charge: {currency_limits: {USD: {max_per_tx: 100_00, daily_cap: 100_00}}}}
    expect: {local: deny oap.unknown_capability, public: deny oap.unknown_capability}

  - name: a draft passport
    override: {status: draft}
    expect: {local: deny oap.passport_suspended, public: deny oap.passport_suspended}

  - name: a suspended passport
    override: {status: suspended}
    expect: {local: deny oap.passport_suspended, public: deny oap.passport_suspended}

  - name: a revoked passport
    override: {status: revoked}
    expect: {local: deny oap.passport_suspended, public: deny oap.passport_suspended}
