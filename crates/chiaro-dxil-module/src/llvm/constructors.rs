//! `llvm.global_ctors`: the functions that give a library's statics their first values.

use super::*;

const TABLE: &str = "llvm.global_ctors";
const PRIORITY: u32 = 65535;

impl Module {
    pub(crate) fn constructor_table(&self) -> Option<GlobalId> {
        self.live_globals().find(|(_, global)| global.name == TABLE).map(|entry| entry.0)
    }

    pub fn constructors(&self) -> impl Iterator<Item = FunctionId> {
        let members = |value| self.constants.of(value).map_or(&[][..], Constant::operands);
        let rows = self.constructor_table().and_then(|id| self.global(id).initializer).map_or(&[][..], members);
        rows.iter().filter_map(move |&row| members(row).get(1)?.as_function())
    }

    /// Makes these the module's constructors, and hides them from other modules.
    pub fn list_constructors(&mut self, functions: &[FunctionId]) {
        let Some(&first) = functions.first() else { return };
        let data = self.types.pointer(Type::I8, AddressSpace::DEFAULT);
        let row = self.types.structure("", &[Type::I32, self.function(first).pointer, data]);
        let (priority, data, mut rows) = (self.i32(PRIORITY), self.zero(data), Vec::new());
        for &id in functions {
            self.function_mut(id).linkage = Linkage::Internal;
            rows.push(self.aggregate(row, &[priority, id.into(), data]));
        }
        let ty = self.types.array(row, rows.len() as u64);
        let (id, table) = (self.add_global(TABLE, ty, AddressSpace::DEFAULT), self.aggregate(ty, &rows));
        (self.global_mut(id).initializer, self.global_mut(id).linkage) = (Some(table), Linkage::Appending);
    }
}
