# Runs `mix test`, `mix compile` and `mix format`, none of which has a machine-readable report,
# and writes what they find as JSON lines to the file that HEXACORE_REPORT names.

defmodule HexaCore.Report do
  @max_characters 8_000

  def write(fields) do
    pairs = Enum.map_intersperse(fields, ?,, fn {key, value} -> [json(key), ?:, json(value)] end)
    File.write!(System.fetch_env!("HEXACORE_REPORT"), [?{, pairs, "}\n"], [:append])
  end

  def diagnostic(name, message, file, line) do
    write(event: :diagnostic, name: name, message: message, frames: [[file, line]])
  end

  @doc "Without this line, the run was cut short, whatever its exit code."
  def finish, do: write(event: :finished)

  def nothing_to_check, do: exit({:shutdown, 79})

  defp json(nil), do: "null"
  defp json(number) when is_integer(number), do: Integer.to_string(number)
  defp json(list) when is_list(list), do: [?[, Enum.map_intersperse(list, ?,, &json/1), ?]]

  defp json(text) do
    short = text |> to_string() |> String.slice(0, @max_characters)
    [?", for(<<byte <- short>>, do: escape(byte)), ?"]
  end

  defp escape(byte) when byte < 32 or byte in [?", ?\\], do: ["\\u00", Base.encode16(<<byte>>)]
  defp escape(byte), do: byte
end

defmodule Mix.Tasks.Hexacore.Refresh do
  @moduledoc """
  Drops an app's compiled modules if a source was changed after them without a later time to show
  it. Mix goes by sizes and whole seconds, and would run the old code.
  """
  use Mix.Task

  @recursive true

  def run(_arguments) do
    [manifest | _] = Mix.Tasks.Compile.Elixir.manifests()

    with {:ok, %{mtime: built}} <- File.stat(manifest, time: :posix),
         true <- Enum.any?(inputs(), &changed_unseen?(&1, built)) do
      Mix.Tasks.Compile.Elixir.clean()
      File.rm(manifest)
    end

    sources()
  end

  defp sources do
    config = Mix.Project.config()

    Mix.Utils.extract_files(config[:elixirc_paths], [:ex]) ++
      Mix.Utils.extract_files(config[:erlc_paths], [:erl])
  end

  defp inputs do
    config = Mix.Project.config()
    folders = [Path.dirname(config[:config_path]) | config[:elixirc_paths]]
    ["mix.exs" | Mix.Utils.extract_files(folders, [:ex, :exs, :eex, :heex])]
  end

  defp changed_unseen?(file, built) do
    case File.stat(file, time: :posix) do
      {:ok, stat} -> stat.mtime <= built and max(stat.mtime, stat.ctime) >= built
      {:error, _reason} -> false
    end
  end
end

defmodule Mix.Tasks.Hexacore.Test do
  use Mix.Task

  alias HexaCore.Report

  def run(paths) do
    Mix.Task.run("hexacore.refresh")
    formatters = ~w(--formatter HexaCore.Formatter --formatter ExUnit.CLIFormatter)
    Mix.Task.run("test", ["--no-color" | formatters] ++ paths)
    Report.finish()
  rescue
    error in Mix.Error ->
      if error.message =~ "did not match any directory/file", do: Report.nothing_to_check()
      reraise error, __STACKTRACE__
  end
end

defmodule Mix.Tasks.Hexacore.Compile do
  use Mix.Task

  alias HexaCore.Report

  def run(arguments) do
    strict? = "--warnings-as-errors" in arguments
    sources = List.flatten(Mix.Task.run("hexacore.refresh"))

    # Only a file that is compiled again is sure to give its warnings again.
    options = if strict?, do: ["--force"], else: []
    {status, diagnostics} = compile(["--return-errors" | options])

    errors = Enum.filter(diagnostics, &(&1.severity == :error))
    warnings = Enum.filter(diagnostics, &(&1.severity == :warning))
    # A project may make warnings fatal by itself.
    found =
      if strict? or (status == :error and errors == []), do: errors ++ warnings, else: errors

    for diagnostic <- found do
      message = IO.chardata_to_string(diagnostic.message)
      Report.diagnostic(diagnostic.severity, message, diagnostic.file, line(diagnostic))
    end

    if status == :error or found != [], do: exit({:shutdown, 1})
    if sources == [], do: Report.nothing_to_check()
    Report.finish()
  end

  defp compile(options) do
    case Mix.Task.run("compile", options) do
      {status, diagnostics} when is_list(diagnostics) -> {status, diagnostics}
      # An alias of `compile` has dropped the result, so ask the compilers themselves.
      _other -> recompile(options)
    end
  end

  defp recompile(options) do
    Mix.Task.clear()
    Mix.Tasks.Compile.run(options)
  end

  defp line(%{position: position}) when is_tuple(position), do: elem(position, 0)
  defp line(%{position: position}), do: position
end

defmodule Mix.Tasks.Hexacore.Format do
  use Mix.Task

  alias HexaCore.Report

  def run(_arguments) do
    # The task's own module, since an alias of `format` may rewrite files.
    Mix.Tasks.Format.run(["--check-formatted" | uncached()])
    if covers_nothing?(), do: Report.nothing_to_check()
    Report.finish()
  rescue
    error in Mix.Error ->
      if error.message =~ "--check-formatted", do: Enum.each(files(error.message), &report/1)
      reraise error, __STACKTRACE__
  end

  defp uncached do
    if Version.match?(System.version(), ">= 1.19.0-0"), do: ["--force"], else: []
  end

  defp covers_nothing? do
    {options, _binding} = Code.eval_file(".formatter.exs")
    patterns = List.wrap(options[:inputs]) ++ List.wrap(options[:subdirectories])
    Enum.all?(patterns, &(Path.wildcard(&1, match_dot: true) == []))
  end

  defp files(message) do
    for line <- message |> String.replace(~r/\e\[[\d;]*m/, "") |> String.split("\n"),
        file = String.replace_prefix(line, "  * ", ""),
        File.regular?(file),
        do: file
  end

  defp report(file) do
    {formatter, _options} = Mix.Tasks.Format.formatter_for_file(file)
    source = File.read!(file)
    [actual, wanted] = for text <- [source, formatter.(source)], do: String.split(text, "\n")
    index = Enum.zip(actual, wanted) |> Enum.take_while(fn {a, b} -> a == b end) |> length()

    message =
      "Not formatted; run `mix format`. It would write: #{inspect(Enum.at(wanted, index, ""))}"

    Report.diagnostic(:format, message, Path.expand(file), min(index + 1, length(actual)))
  end
end
