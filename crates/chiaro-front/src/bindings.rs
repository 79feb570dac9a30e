//! The names of nested blocks, as one stack in which each name's innermost binding is a direct look-up.

use chiaro_source::Symbol;

pub struct Bindings<T> {
    /// Each binding, with the position of the one that it hides.
    stack: Vec<(Symbol, T, u32)>,
    /// For each name, the position of its innermost binding. Positions count from 1.
    innermost: Vec<u32>,
}

impl<T> Default for Bindings<T> {
    fn default() -> Self {
        Bindings { stack: Vec::new(), innermost: Vec::new() }
    }
}

impl<T> Bindings<T> {
    /// With room for this many names, and for the usual number of bindings.
    pub fn for_names(count: usize) -> Self {
        Bindings { stack: Vec::with_capacity(64), innermost: vec![0; count] }
    }

    /// How many bindings there are.
    pub fn height(&self) -> u32 {
        self.stack.len() as u32
    }

    pub fn bind(&mut self, name: Symbol, meaning: T) {
        if name.index() >= self.innermost.len() {
            self.innermost.resize(name.index() + 1, 0);
        }
        let top = self.height() + 1;
        self.stack.push((name, meaning, std::mem::replace(&mut self.innermost[name.index()], top)));
    }

    pub fn unbind_to(&mut self, height: u32) {
        for (name, _, hidden) in self.stack.drain(height as usize..).rev() {
            self.innermost[name.index()] = hidden;
        }
    }

    /// A name's bindings from a height up, innermost first.
    pub fn of(&self, name: Symbol, floor: u32) -> impl Iterator<Item = &T> {
        let at = move |position: u32| (position > floor).then(|| &self.stack[position as usize - 1]);
        let innermost = self.innermost.get(name.index()).copied().unwrap_or(0);
        std::iter::successors(at(innermost), move |binding| at(binding.2)).map(|binding| &binding.1)
    }

    /// Everything that is bound from a height up.
    pub fn above(&self, floor: u32) -> impl Iterator<Item = &T> {
        self.stack[floor as usize..].iter().map(|binding| &binding.1)
    }
}
