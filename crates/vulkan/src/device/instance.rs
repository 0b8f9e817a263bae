//! The Vulkan loader, the instance, and the validation layer.

use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicBool, Ordering};

use ash::vk;
use parking_lot::Mutex;

use super::SetupError;
use crate::Options;

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
/// How many messages of the validation layer are kept between two reports.
const MAX_MESSAGES: usize = 8;

type Messages = Mutex<Vec<String>>;

pub(crate) struct Instance {
    pub entry: ash::Entry,
    pub raw: ash::Instance,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
    messages: Box<Messages>,
}

impl Instance {
    pub fn new(options: &Options) -> Result<Self, SetupError> {
        // SAFETY: the system's loader is trusted, and stays loaded for as long as `entry` lives.
        let entry = unsafe { ash::Entry::load() }.map_err(|error| SetupError::NoLoader(error.to_string()))?;
        let mut extensions = match &options.window {
            Some(window) => ash_window::enumerate_required_extensions(window.display)?.to_vec(),
            None => Vec::new(),
        };
        let layers = [VALIDATION_LAYER.as_ptr()];
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        let application = vk::ApplicationInfo::default().application_name(c"Setebos").api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        if options.validate {
            extensions.extend([ash::ext::debug_utils::NAME.as_ptr(), ash::ext::validation_features::NAME.as_ptr()]);
            info = info.enabled_layer_names(&layers).push_next(&mut checks);
        }
        // SAFETY: everything that `info` points to outlives the call.
        let raw =
            unsafe { entry.create_instance(&info.enabled_extension_names(&extensions), None) }.map_err(|error| {
                match error {
                    vk::Result::ERROR_LAYER_NOT_PRESENT => SetupError::NoValidationLayer,
                    vk::Result::ERROR_INCOMPATIBLE_DRIVER => {
                        SetupError::NoDevice(vec!["no driver is installed".to_owned()])
                    }
                    other => other.into(),
                }
            })?;
        let mut instance = Self { entry, raw, messenger: None, messages: Box::default() };
        if options.validate {
            use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
            let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(Severity::WARNING | Severity::ERROR)
                .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
                .pfn_user_callback(Some(keep_message))
                .user_data(std::ptr::from_ref(&*instance.messages).cast_mut().cast());
            // SAFETY: the box of messages outlives the messenger, which `drop` destroys first.
            instance.messenger = Some(unsafe { instance.debug_utils().create_debug_utils_messenger(&info, None) }?);
        }
        Ok(instance)
    }

    fn debug_utils(&self) -> ash::ext::debug_utils::Instance {
        ash::ext::debug_utils::Instance::new(&self.entry, &self.raw)
    }

    /// Fails if the validation layer has said anything since the last call.
    pub fn check_messages(&self) -> crate::Result<()> {
        let messages = if self.messenger.is_some() { std::mem::take(&mut *self.messages.lock()) } else { Vec::new() };
        match messages.is_empty() {
            true => Ok(()),
            false => {
                Err(setebos_gpu::Error::Device(format!("Vulkan's validation layer says: {}", messages.join("\n"))))
            }
        }
    }
}

unsafe extern "system" fn keep_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, and the pointer that the messenger was made with.
    let (text, messages) = unsafe { ((*data).message_as_c_str(), &*messages.cast::<Messages>()) };
    let mut messages = messages.lock();
    if messages.len() < MAX_MESSAGES {
        messages.push(text.unwrap_or_default().to_string_lossy().into_owned());
    }
    vk::FALSE
}

impl Drop for Instance {
    fn drop(&mut self) {
        // Destroying the last instance unloads the driver, whose destructors may yet run when a thread ends. So the
        // first is kept, with the loader.
        static ONE_IS_KEPT: AtomicBool = AtomicBool::new(false);
        // SAFETY: every child holds the instance alive, so none is left.
        unsafe {
            if let Some(messenger) = self.messenger {
                self.debug_utils().destroy_debug_utils_messenger(messenger, None);
            }
            if ONE_IS_KEPT.swap(true, Ordering::Relaxed) {
                self.raw.destroy_instance(None);
            } else {
                std::mem::forget(self.entry.clone());
            }
        }
    }
}
