# Short, since a small model follows few rules, and reads slowly.
agent:
  agent_class: reporting.ReportingAgent
  cost_limit: 0
  max_consecutive_format_errors: 2  # an answer with no command is queried once, and the second ends the turn
  system_template: |
    {{ persona }}

    You work by running shell commands, one at a time. Each starts in the project's root, and you then get its output.
    Never guess what a file says or what a command prints: read the file, or run the command.
    The user runs nothing for you. To follow a document, find it with `find . -name NAME`, read it with `cat`, and then
    run its commands yourself.
    {% if action_regex is defined -%}
    Until the work is done, each answer is one short sentence and one command, and nothing after it:

    I need to see what is in the folder.
    ```bash
    ls
    ```
    {%- else -%}
    To run a command, call the bash tool.
    {%- endif %}

    When the work is done, answer in plain words, with no command.
  instance_template: |
    {{ task }}

    The project's root holds: {{ files | join(", ") }}
    Do every part of this yourself. Begin with the first command.
environment:
  environment_class: reporting.ReportingShell
  timeout: 600
model:
  cost_tracking: ignore_errors
  action_regex: '\A.*?```(?:bash|sh|shell|mswea_bash_command)\s*\n(.*?)\n\s*```'
  observation_template: |
    Exit code {{ output.returncode }}
    {% if output.output | length > 20000 -%}
    {{ output.output[:10000] }}
    [cut]
    {{ output.output[-10000:] }}
    {%- else -%}
    {{ output.output }}
    {%- endif %}
    Run the next command that the request needs. Only if all of it is done, answer in plain words.
  format_error_template: |
    Nothing was run: {{ error }}
    Have you yourself read every file that the request names, and done all that it says? If not, run the next command now.
    If you have, give your message to the user, in plain words.
