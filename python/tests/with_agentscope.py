"""Calls the tools through the toolkit of whichever AgentScope is installed, and prints what came of it."""

import asyncio
import json
import sys

import agentscope
from agentscope import message, tool

import hognose

WAY = sys.argv[1]
CALLS = [
    ("execute_python_code", {"code": "print(6 * 7)"}),
    ("execute_python_code", {"code": "import time; time.sleep(20)", "timeout": 60}),
    ("execute_shell_command", {"command": "echo so far >&2; sleep 20", "timeout": 0.5}),
    ("execute_shell_command", {"command": "ls", "workspace": "."}),
]


async def with_version_1(tools):
    toolkit, texts = tool.Toolkit(), []
    for function in tools:
        toolkit.register_tool_function(function)
    for name, arguments in CALLS:
        responses = await toolkit.call_tool_function(message.ToolUseBlock(type="tool_use", id="1", name=name, input=arguments))
        texts += [response.content[0]["text"] async for response in responses]
    return toolkit.get_json_schemas(), texts


async def with_version_2(tools):
    from agentscope.state import AgentState

    toolkit, texts = tool.Toolkit(tools=[tool.FunctionTool(function) for function in tools] if WAY == "wrapped" else tools), []
    for name, arguments in CALLS:
        call = message.ToolCallBlock(id="1", name=name, input=json.dumps(arguments))
        responses = [response async for response in toolkit.call_tool(call, AgentState())]
        texts.append(responses[-1].content[0].text)
    return await toolkit.get_tool_schemas(), texts


run = with_version_1 if agentscope.__version__.startswith("1") else with_version_2
if WAY == "imported":
    from hognose.agentscope import execute_python_code, execute_shell_command

    assert "<stdout>7" in str(asyncio.run(execute_python_code("print(7)")).content[0])
    tools = [execute_python_code, execute_shell_command]
else:
    tools = hognose.agentscope.tools(hognose.Sandbox(timeout=2))
schemas, texts = asyncio.run(run(tools))
parameters = {schema["function"]["name"]: list(schema["function"]["parameters"]["properties"]) for schema in schemas}
print(json.dumps({"version": agentscope.__version__, "parameters": parameters, "texts": texts}))
