- id: oapc-check
  name: oapc check
  description: Validate and lint passports, packs and levels
  entry: oapc check
  language: python
  files: (\.oap|(^|/)level\.yaml|(^|/)passport\.(json|ya?ml))$
  require_serial: true

- id: oapc-fmt
  name: oapc fmt
  description: Format .oap files
  entry: oapc fmt
  language: python
  files: \.oap$
