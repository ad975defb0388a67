//! Writes a table's rows as CSV or Parquet, in bounded memory.

use std::borrow::Cow;
use std::fs::File;
use std::path::Path;

use anyhow::bail;
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical, ZstdLevel};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::Format;
use super::table::{Cell, Kind, Table};
use crate::csv_file::as_text;

const ROWS_PER_GROUP: usize = 65_536;
/// A group ends sooner if its texts are this long, as when sites redirect to endless URLs.
const TEXT_BYTES_PER_GROUP: usize = 24 << 20;

pub(super) enum Sink {
    Csv(csv::Writer<File>),
    Parquet { file: SerializedFileWriter<File>, columns: Vec<Buffer> },
}

impl Sink {
    /// The `listed` columns of text come after the table's own.
    pub(super) fn create(
        path: &Path,
        table: &Table,
        listed: &[String],
        format: Format,
    ) -> anyhow::Result<Self> {
        let ours = table.columns.iter().map(|column| (column.name, column.kind));
        let columns: Vec<_> = ours.chain(listed.iter().map(|name| (&**name, Kind::Text))).collect();
        let file = File::create(path)?;
        Ok(match format {
            Format::Csv => {
                let mut csv = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(file);
                csv.write_record(columns.iter().map(|(name, _)| name))?;
                Self::Csv(csv)
            }
            Format::Parquet => {
                let properties = WriterProperties::builder()
                    .set_compression(Compression::ZSTD(ZstdLevel::default()))
                    .build();
                let schema = schema(table.name, &columns)?;
                let file = SerializedFileWriter::new(file, schema.into(), properties.into())?;
                let columns = columns.iter().map(|(_, kind)| Buffer::new(*kind)).collect();
                Self::Parquet { file, columns }
            }
        })
    }

    pub(super) fn write(&mut self, cells: &[Cell]) -> anyhow::Result<()> {
        match self {
            Self::Csv(csv) => {
                for cell in cells {
                    csv.write_field(csv_text(cell).as_bytes())?;
                }
                csv.write_record(None::<&[u8]>)?;
            }
            Self::Parquet { file, columns } => {
                for (column, cell) in columns.iter_mut().zip(cells) {
                    column.push(cell)?;
                }
                let text_bytes: usize = columns.iter().map(Buffer::text_bytes).sum();
                if columns[0].defined.len() == ROWS_PER_GROUP || text_bytes >= TEXT_BYTES_PER_GROUP
                {
                    write_group(file, columns)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn finish(self) -> anyhow::Result<()> {
        let file = match self {
            Self::Csv(csv) => csv.into_inner().map_err(csv::IntoInnerError::into_error)?,
            Self::Parquet { mut file, mut columns } => {
                if !columns[0].defined.is_empty() {
                    write_group(&mut file, &mut columns)?;
                }
                file.into_inner()?
            }
        };
        Ok(file.sync_all()?)
    }
}

fn csv_text<'a>(cell: &'a Cell) -> Cow<'a, str> {
    match cell {
        Cell::Null => "".into(),
        Cell::Text(text) => as_text(text),
        Cell::Integer(number) => number.to_string().into(),
        // The debug form keeps the `.0`, so that readers take the column for a floating-point one.
        Cell::Number(number) => format!("{number:?}").into(),
        Cell::Boolean(flag) => if *flag { "true" } else { "false" }.into(),
        Cell::Time(time) => time.to_string().into(),
    }
}

/// Built and not parsed, since a list's titles may hold any character.
fn schema(table: &str, columns: &[(&str, Kind)]) -> parquet::errors::Result<Type> {
    let field = |&(name, kind): &(&str, Kind)| {
        let (physical, logical) = match kind {
            Kind::Code | Kind::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
            Kind::Integer => (Physical::INT64, None),
            Kind::Number => (Physical::DOUBLE, None),
            Kind::Boolean => (Physical::BOOLEAN, None),
            Kind::Time => (Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MILLIS))),
        };
        let field = Type::primitive_type_builder(name, physical).with_logical_type(logical);
        field.with_repetition(Repetition::OPTIONAL).build().map(Into::into)
    };
    let fields = columns.iter().map(field).collect::<Result<_, _>>()?;
    Type::group_type_builder(table).with_fields(fields).build()
}

fn write_group(
    file: &mut SerializedFileWriter<File>,
    columns: &mut [Buffer],
) -> anyhow::Result<()> {
    let mut group = file.next_row_group()?;
    for buffer in columns {
        if let Some(column) = group.next_column()? {
            buffer.drain_into(column)?;
        }
    }
    group.close()?;
    Ok(())
}

/// One column of the row group that is being gathered.
pub(super) struct Buffer {
    /// For each row, 1 if it has a value.
    defined: Vec<i16>,
    values: Values,
}

enum Values {
    /// All texts end to end, and the length of each.
    Texts(Vec<u8>, Vec<usize>),
    Integers(Vec<i64>),
    Numbers(Vec<f64>),
    Booleans(Vec<bool>),
}

impl Buffer {
    fn new(kind: Kind) -> Self {
        let values = match kind {
            Kind::Code | Kind::Text => Values::Texts(Vec::new(), Vec::new()),
            Kind::Integer | Kind::Time => Values::Integers(Vec::new()),
            Kind::Number => Values::Numbers(Vec::new()),
            Kind::Boolean => Values::Booleans(Vec::new()),
        };
        Self { defined: Vec::new(), values }
    }

    fn text_bytes(&self) -> usize {
        match &self.values {
            Values::Texts(bytes, _) => bytes.len(),
            _ => 0,
        }
    }

    fn push(&mut self, cell: &Cell) -> anyhow::Result<()> {
        self.defined.push(i16::from(!matches!(cell, Cell::Null)));
        match (&mut self.values, cell) {
            (_, Cell::Null) => {}
            (Values::Texts(bytes, lengths), Cell::Text(text)) => {
                bytes.extend_from_slice(text.as_bytes());
                lengths.push(text.len());
            }
            (Values::Integers(values), Cell::Integer(number)) => values.push(*number),
            (Values::Integers(values), Cell::Time(time)) => {
                values.push(time.timestamp().as_millisecond())
            }
            (Values::Numbers(values), Cell::Number(number)) => values.push(*number),
            (Values::Booleans(values), Cell::Boolean(flag)) => values.push(*flag),
            _ => bail!("{cell:?} does not fit its column"),
        }
        Ok(())
    }

    fn drain_into(&mut self, mut column: SerializedColumnWriter) -> parquet::errors::Result<()> {
        use std::mem::take;
        let defined = take(&mut self.defined);
        let defined = Some(defined.as_slice());
        match &mut self.values {
            Values::Texts(bytes, lengths) => {
                let all = ByteArray::from(take(bytes));
                let mut end = 0;
                let cut = |length| {
                    end += length;
                    all.slice(end - length, length)
                };
                let texts: Vec<ByteArray> = lengths.drain(..).map(cut).collect();
                column.typed::<ByteArrayType>().write_batch(&texts, defined, None)
            }
            Values::Integers(values) => {
                column.typed::<Int64Type>().write_batch(&take(values), defined, None)
            }
            Values::Numbers(values) => {
                column.typed::<DoubleType>().write_batch(&take(values), defined, None)
            }
            Values::Booleans(values) => {
                column.typed::<BoolType>().write_batch(&take(values), defined, None)
            }
        }?;
        column.close()
    }
}

#[cfg(test)]
mod tests {
    use parquet::file::reader::{FileReader, SerializedFileReader};

    use super::super::table::Column;
    use super::*;

    #[test]
    fn long_texts_end_a_row_group_early() {
        let columns = &[Column { name: "url", kind: Kind::Text, about: "" }];
        let (table, file) =
            (Table { name: "t", about: "", columns }, tempfile::NamedTempFile::new().unwrap());
        let mut sink = Sink::create(file.path(), &table, &[], Format::Parquet).unwrap();
        let row = ["a".repeat(TEXT_BYTES_PER_GROUP / 100 + 1).into()];
        (0..101).for_each(|_| sink.write(&row).unwrap());
        sink.finish().unwrap();
        let read = SerializedFileReader::new(file.into_file()).unwrap();
        let rows: Vec<_> = read.metadata().row_groups().iter().map(|it| it.num_rows()).collect();
        assert_eq!(rows, [100, 1]);
    }

    #[test]
    fn any_title_is_a_name_in_parquet() {
        let listed = ["pop. (m); {2024}", "optional", "国"].map(String::from);
        let (table, file) =
            (Table { name: "t", about: "", columns: &[] }, tempfile::NamedTempFile::new().unwrap());
        let mut sink = Sink::create(file.path(), &table, &listed, Format::Parquet).unwrap();
        sink.write(&["NA".into(), Cell::Null, "x".into()]).unwrap();
        sink.finish().unwrap();
        let read = SerializedFileReader::new(file.into_file()).unwrap();
        let row = read.get_row_iter(None).unwrap().next().unwrap().unwrap();
        assert_eq!(row.to_string(), r#"{pop. (m); {2024}: "NA", optional: null, 国: "x"}"#);
    }

    #[test]
    fn site_text_stays_text_on_one_line() {
        let shown = |text: &str| csv_text(&text.into()).into_owned();
        assert_eq!(
            ["=1+1", " @SUM(A1)", "-2", "two\nlines", "\t=1"].map(shown),
            ["'=1+1", "' @SUM(A1)", "'-2", "two\\nlines", "\\t=1"]
        );
    }
}
