"""Middleware, tools and the lifecycle for LangChain agents."""
