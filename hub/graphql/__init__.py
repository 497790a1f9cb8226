"""The GraphQL API. It translates; the rules are in the layers below."""
