# frozen_string_literal: true

require 'json'

# Writes one JSON object a line. RSpec's own JSON comes only at the end, has no limit on its size, and names
# an example without a description after its last matcher, so that the name changes when it fails.
class HexaCoreFormatter
  RSpec::Core::Formatters.register(
    self, :example_started, :example_passed, :example_pending, :example_failed, :message, :dump_summary
  )

  MAX_TEXT = 20_000
  MAX_FRAMES = 300

  def initialize(output)
    @output = output
  end

  def example_started(notification)
    example = notification.example
    name = example.metadata[:description].to_s
    name = "example #{example.metadata[:scoped_id][/\d+\z/]}" if name.empty?
    group = example.example_group.metadata[:full_description]
    write(event: 'started', id: text(example.id), name: text("#{group} #{name}"), location: text(example.location))
  end

  def example_passed(_notification)
    write(event: RSpec.configuration.dry_run? ? 'skipped' : 'passed')
  end

  def example_pending(_notification)
    write(event: 'skipped')
  end

  def example_failed(notification)
    errors = leaves(notification.exception)
    message = errors.first(20).map { |error| text(describe(error)) }.join("\n\n")
    frames = Array(errors.first.backtrace).first(MAX_FRAMES).map { |frame| text(frame)[0, 1_000] }
    write(event: 'failed', message: text(message), frames: frames)
  end

  def message(notification)
    write(event: 'message', message: text(notification.message))
  end

  def dump_summary(summary)
    write(event: 'summary', errors: summary.errors_outside_of_examples_count)
  end

  private

  # `aggregate_failures` and failing hooks put several errors in one.
  def leaves(error)
    error.respond_to?(:all_exceptions) ? error.all_exceptions.flat_map { |inner| leaves(inner) } : [error]
  end

  def describe(error)
    error.class.name.to_s.start_with?('RSpec::') ? error.message : "#{error.class}: #{error.message}"
  end

  def text(value)
    value.to_s.byteslice(0, MAX_TEXT).force_encoding('UTF-8').scrub
  end

  # Flushed at once, so that a crash leaves the name of the example that caused it.
  def write(record)
    @output.puts(JSON.generate(record, ascii_only: true))
    @output.flush
  end
end
