"""Gives every example's tools to google-genai's and OpenAI Agents' converters, under the setting that is meant for each.

Usage: python converters.py PATH_TO_MCP_CODEGEN, in the repository's root.
"""

import asyncio
import sys
from pathlib import Path

from agents.mcp import MCPServerStdio, MCPUtil
from google.genai import _mcp_utils
from mcp import Client, StdioServerParameters


async def tools_of(specs, name, schemas):
    arguments = ["--specs", specs, "mock", name, "--schemas", schemas]
    async with Client(StdioServerParameters(command=sys.argv[1], args=arguments)) as client:
        page = await client.list_tools()
        tools = page.tools
        while page.next_cursor:
            page = await client.list_tools(cursor=page.next_cursor)
            tools += page.tools
        return tools


def check_gemini(tool):
    (declaration,) = _mcp_utils.mcp_to_gemini_tool(tool).function_declarations
    assert list(declaration.parameters.properties or {}) == list(tool.input_schema["properties"]), tool.name


def check_openai(tool):
    # The converter falls back to a loose schema in silence, and makes every optional argument required.
    converted = MCPUtil.to_function_tool(tool, MCPServerStdio({"command": "never-started"}), True)
    assert converted.strict_json_schema, tool.name
    assert converted.params_json_schema["required"] == tool.input_schema["required"], tool.name


async def main():
    counts = set()
    for schemas, check in [("standard", lambda tool: None), ("gemini", check_gemini), ("openai", check_openai)]:
        count = 0
        for specs, generated in [("specs", "generated"), ("tests/specs", "tests/generated")]:
            for crate in sorted(Path(generated).iterdir()):
                for tool in await tools_of(specs, crate.name, schemas):
                    check(tool)
                    count += 1
        counts.add(count)
        # The client drops a tool whose schema it finds invalid.
        assert count > 80 and len(counts) == 1, counts
        print(f"ok: {count} tools for {schemas}")


asyncio.run(main())
