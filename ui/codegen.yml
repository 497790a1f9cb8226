schema: ../schema.graphql
documents: src/**/*.{ts,tsx}
generates:
  generated/:
    preset: client
    presetConfig:
      fragmentMasking: false
    config:
      documentMode: string
      enumsAsTypes: true
      useTypeImports: true
      skipTypename: true
      avoidOptionals: { field: true }
      strictScalars: true
      scalars: { ID: string, Date: string, DateTime: string, JSON: unknown, Long: number }
